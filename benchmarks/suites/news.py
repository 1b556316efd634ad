"""Searches over 1,000,000 items: words and phrases against bare Python, and patterns against `grep -ciE`."""

import shlex
import statistics

from benchmarks.harness import SCRIPTS, Figure, scratch
from benchmarks.heavy.home import heavy

PHRASES = [
    "payrolls",
    "inflation",
    "the",
    "rate cut",
    "central bank",
    "of the",
    "no such words here",
    "降息",
    "美联储降息",
]
PATTERNS = [
    "rate (cut|hike)s?",
    "tariffs?|sanctions|exports",
    r"\bfed\b",
    "fed.*cut",
    r"[0-9]+\.[0-9]%",
    "[a-z]+ing (prices|demand)",
    "(zq|qz)[a-z]+",
    "央行.{0,10}降息",
    "[a-z]{15,}",
    "[0-9]{4} [a-z]+",
    "(a+)+b.$",
]


def measure():
    with scratch() as bench:
        yield Figure("rss grep, empty archive", bench.ratio('alice rss grep --pattern "rate cut"'), 1.5)
    with heavy() as bench:
        yield from searches(bench)


def searches(bench):
    for phrase in PHRASES:
        yield Figure(f'rss grep "{phrase}"', bench.ratio(_grep(phrase), runs=15), 5)
    for flags in ("glob", "glob --pattern tariffs", "glob --symbol NVDA --since 7d", "read --id 500000"):
        yield Figure(f"rss {flags}", bench.ratio(f"alice rss {flags}", runs=15), 5)
    files = sorted(map(str, bench.home.glob("news/items/*.jsonl")))
    for pattern in PATTERNS:
        ours = [str(SCRIPTS / "alice"), *shlex.split(_grep(pattern))[1:]]
        yardstick = ["sh", "-c", 'timeout 5 grep -ciE "$@"; true', "sh", pattern, *files]  # a cap only flatters grep
        ratio = statistics.median(bench.seconds(ours) / bench.seconds(yardstick) for _ in range(3))
        yield Figure(f"rss grep `{pattern}` over grep -ciE".replace("|", r"\|"), ratio, 1)
    yield Figure("gateway after those searches", bench.gateway_megabytes(), 200, " MB")
    yield Figure("first search from cold", bench.cold(_grep("rate cut")), 60)


def _grep(pattern):
    return f"alice rss grep --pattern {shlex.quote(pattern)}"
