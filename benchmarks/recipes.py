"""How to call each command again and again. One that is not named here is called with its own example."""

from typing import NamedTuple


class Recipe(NamedTuple):
    """`before` and `after` are not timed. {n} counts the calls, and other names come from the results of `before`."""

    flags: str | None = None
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


UNTIMED = {
    "needs the network": "alice browse, alice rss fetch, alice-uta account reconnect, traderhub, alice telegram",
    "calls a model": "alice chat ask, alice chat compact, alice heartbeat run, alice-workspace run",
    "keeps running": "alice chat open, alice mcp serve, alice-workspace open, alice demo",
    "is slow on purpose, to guard the passphrase": "alice passphrase, alice unlock, alice lock, alice config confirm",
    "acts on the whole home": "alice backup, alice restore, alice gateway stop, alice gateway install",
    "needs a holding that has lost its quote": "alice-uta position write-off",
    "needs damage to mend": "alice-uta git repair, alice-uta git resolve, alice-workspace issue resume",
}

BUY = "alice-uta order place --alice-id sim:ACMECO --side buy --qty 0.01"
COMMIT, RESET = f"{BUY} --message why", "alice-uta git reset"
PUSH, WITHDRAW = "alice-uta git push --hash {hash} --yes", "alice-uta git withdraw --hash {hash}"
GRANT = "alice-uta grant add --workspace research --account replay --max-order-value 2000 --expires 7d"
FEED = "--url https://feeds.example/{n}.xml --name feed{n}"
NOTE = "alice-workspace inbox push --doc note.md --workspace research"
TRACK = "alice-workspace track add --name name{n}"
NEW = "alice-workspace new --name peer{n}"
IMPORT = "--symbol QQQ --file bars.csv"

SET_UP = (
    "alice-workspace new --name research",
    "alice market import --symbol SPY --file bars.csv",
    "alice rss import --file news.jsonl",
    "alice-uta account add --id replay --broker sim --start 2023-01-03",
    "alice-uta sim load --alice-id replay:AAPL --file bars.csv",
    "alice-uta sim price --alice-id sim:AAPL --price 190",
    "alice-uta order place --alice-id sim:AAPL --side buy --qty 5 --stop-loss 100 --message hold",
    PUSH,
    "alice chat configure --channel research",
    "alice-workspace issue create --id morning --title Morning --every 30d --command 'alice think calc --expression 1'",
    "alice-workspace issue run --id morning",
    "alice-workspace track add --name 'NVDA supply chain'",
)

RECIPES = {
    "alice chat configure": Recipe("--channel research --prompt brief{n}"),
    "alice chat remove": Recipe("--channel spare", ("alice chat configure --channel spare",)),
    "alice heartbeat enable": Recipe("--every 24h", after=("alice heartbeat disable",)),
    "alice market import": Recipe(IMPORT, after=("alice market forget --symbol QQQ --yes",)),
    "alice market forget": Recipe("--symbol QQQ --yes", (f"alice market import {IMPORT}",)),
    "alice market actions": Recipe("--symbol SPY"),
    "alice market dividend": Recipe("--symbol IWM --amount 0.5 --on 2024-01-{day}"),
    "alice market split": Recipe("--symbol IWM --ratio 2 --on 2024-02-{day}"),
    "alice market quote": Recipe("--symbol SPY"),
    "alice rss add": Recipe(FEED),
    "alice rss remove": Recipe("--name feed{n}", (f"alice rss add {FEED}",)),
    "alice rss import": Recipe("--file news.jsonl"),
    "alice rss read": Recipe("--id 1"),
    "alice secret remove": Recipe(before=("alice secret set --name fred --secrets-stdin",)),
    "alice secret set": Recipe("--name fred --secrets-stdin"),
    "alice web stop": Recipe(before=("alice web --no-open",)),
    "alice-uta account add": Recipe("--id new --broker sim", after=("alice-uta account remove --account new --yes",)),
    "alice-uta account remove": Recipe("--account new --yes", ("alice-uta account add --id new --broker sim",)),
    "alice-uta account set": Recipe("--account replay --writable"),
    "alice-uta account halt": Recipe("--account sim", after=("alice-uta account resume",)),
    "alice-uta account resume": Recipe(before=("alice-uta account halt --account sim",)),
    "alice-uta account history": Recipe("--account sim"),
    "alice-uta git commit": Recipe(before=(BUY,), after=(WITHDRAW,)),
    "alice-uta git diff": Recipe("--hash {hash}", (COMMIT,), (WITHDRAW,)),
    "alice-uta git push": Recipe("--hash {hash} --yes", (COMMIT,)),
    "alice-uta git reject": Recipe("--hash {hash} --reason no", (COMMIT,)),
    "alice-uta git reset": Recipe("", (BUY,)),
    "alice-uta git revert": Recipe("--hash {hash}", (COMMIT, PUSH), (RESET,)),
    "alice-uta git show": Recipe("--hash {hash}"),
    "alice-uta git withdraw": Recipe("--hash {hash}", (COMMIT,)),
    "alice-uta grant revoke": Recipe("--id {id}", (GRANT,)),
    "alice-uta guard remove": Recipe(before=("alice-uta guard set --account sim --type no-short --value true",)),
    "alice-uta order cancel": Recipe("--order-id {order_id}", ("alice-uta order list --account sim",), (RESET,)),
    "alice-uta order modify": Recipe(
        "--order-id {order_id} --stop-price 101", ("alice-uta order list --account sim",), (RESET,)
    ),
    "alice-uta order place": Recipe(after=(RESET,)),
    "alice-uta order trades": Recipe("--account sim"),
    "alice-uta position close": Recipe("--alice-id sim:AAPL", after=(RESET,)),
    "alice-uta position protect": Recipe("--account sim --percent 8", after=(RESET,)),
    "alice-uta position rebalance": Recipe(after=(RESET,)),
    "alice-uta position size": Recipe("--alice-id sim:AAPL --stop-price 180 --risk-percent 1"),
    "alice-uta sim advance": Recipe("--account replay --to 2023-02-{day}"),
    "alice-uta sim dividend": Recipe("--alice-id replay:AAPL --amount 0.82 --on 2025-01-{day}"),
    "alice-uta sim load": Recipe("--alice-id replay:IBM --file bars.csv"),
    "alice-uta sim split": Recipe("--alice-id replay:AAPL --ratio 2 --on 2025-03-{day}"),
    "alice-workspace evolution off": Recipe("--id research"),
    "alice-workspace evolution on": Recipe(
        "--id research --yes", after=("alice-workspace evolution off --id research",)
    ),
    "alice-workspace inbox push": Recipe("--doc note.md --workspace research"),
    "alice-workspace inbox save": Recipe("--id {id} --doc note.md --file copy{n}.md", (NOTE,)),
    "alice-workspace inbox show": Recipe("--id {id}", (NOTE,)),
    "alice-workspace issue create": Recipe("--title 'Idea {n}'"),
    "alice-workspace issue log": Recipe("--run 1"),
    "alice-workspace issue update": Recipe("--id morning --title 'Morning {n}'"),
    "alice-workspace new": Recipe("--name new{n}", after=("alice-workspace remove --id new{n} --yes",)),
    "alice-workspace peer path": Recipe("--id {id}", (NEW,)),
    "alice-workspace peer read": Recipe("--id {id} --path AGENTS.md", (NEW,)),
    "alice-workspace remove": Recipe("--id old{n} --yes", ("alice-workspace new --name old{n}",)),
    "alice-workspace restore": Recipe(before=("alice-workspace remove --id research --yes",)),
    "alice-workspace track add": Recipe("--name name{n}"),
    "alice-workspace track remove": Recipe("--name name{n}", (TRACK,)),
}


def is_timed(command):
    return not any(
        f"{command.name} ".startswith(f"{name} ") for names in UNTIMED.values() for name in names.split(", ")
    )
