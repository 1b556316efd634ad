"""Each report, with 100,000 fills, five years of snapshots, 40 open positions and 200 rejections behind it."""

import random
from datetime import UTC, datetime, timedelta

from benchmarks.harness import Figure
from benchmarks.heavy import ledger
from benchmarks.heavy.home import heavy

TODAY = datetime.now(UTC).date()
SPAN = f"--since {TODAY - timedelta(days=1500)} --until {TODAY - timedelta(days=40)}"
REPORTS = {
    "alice-uta account pnl": ["", "--by workspace", "--by day", "--by month --author swing", SPAN],
    "alice-uta account exposure": [""],
    "alice-uta account history": ["", "--by snapshot"],
    "alice-uta account performance": [""],
    "alice-uta order trades": ["", f"--lots {SPAN}"],
    "alice-uta git blame": ["--alice-id sim:S1"],
    "alice-uta git scorecard": ["", "--by week"],
    "alice-uta position size": ["--alice-id sim:S1 --stop-price 1 --risk-percent 50"],
    "alice brief": [""],
}


def invest(bench):
    """The heavy ledger ends flat, with no bars."""
    for symbol in (*ledger.SYMBOLS, "SPY"):
        chance, price, rows = random.Random(symbol), 100.0, ["date,open,high,low,close"]
        for ago in range(5 * 366, 0, -1):
            price *= 1 + chance.gauss(0, 0.01)
            rows.append(f"{TODAY - timedelta(days=ago)}" + f",{price:.2f}" * 4)
        (path := bench.home.parent / "bars.csv").write_text("\n".join(rows))
        bench.call(f"alice-uta sim load --alice-id sim:{symbol} --file {path}")
    targets = ",".join(f"{symbol}=2" for symbol in ledger.SYMBOLS)
    hash = bench.call(f"alice-uta position rebalance --target {targets} --message even")["hash"]
    bench.call(f"alice-uta git push --hash {hash} --yes")
    for symbol in ledger.SYMBOLS * 5:
        hash = bench.call(f"alice-uta order place --alice-id sim:{symbol} --side buy --qty 1 --message more")["hash"]
        bench.call(f"alice-uta git reject --hash {hash} --reason no")


def reports(bench):
    for command, variants in REPORTS.items():
        for flags in variants:
            name = f"{command} {flags}".replace(SPAN, "over four years").strip()
            yield Figure(name, bench.ratio(f"{command} {flags}", runs=21), 5)


def measure():
    with heavy() as bench:
        invest(bench)
        yield from reports(bench)
