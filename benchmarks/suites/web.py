"""Each view of the page, as it is served to a signed-in browser, in a new home and in the heavy one."""

import httpx

from benchmarks.harness import Figure, scratch
from benchmarks.heavy.home import heavy
from benchmarks.suites.portfolio import invest

VIEWS = (
    *("approvals", "portfolio", "history", "history?status=scorecard", "history?status=rejected"),
    *("inbox", "issues", "tracked", "chat", "events", "settings", "settings?tab=guards", "settings?tab=trading"),
)


def measure():
    for size, home in (("new", scratch), ("heavy", heavy)):
        with home() as bench, httpx.Client(trust_env=False, follow_redirects=True, timeout=120) as browser:
            if size == "heavy":
                invest(bench)
            waiting = bench.call("alice-uta order place --alice-id sim:ACMECO --side buy --qty 1 --message why")["hash"]
            base = str(browser.get(bench.call("alice web --no-open")["url"]).url).rpartition("/")[0]
            for view in (*VIEWS, f"commit?hash={waiting}"):
                ratio = bench.ratio_of(lambda: browser.get(f"{base}/{view}").raise_for_status(), runs=15)  # noqa: B023
                yield Figure(f"web: `{view.removesuffix(f'?hash={waiting}')}`, {size}", ratio, 5)
