from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.run_log import RunLog
from alice_workspace.runs.views import RunView
from gateway.api import READ, Call, NotFound, about


@group.issue.command(effect=READ, example="--run 12")
def log(
    call: Call, history: RunLog, overview: Overview, run: Annotated[int, about("Its id.", ge=1, le=2**62)]
) -> RunView:
    """Show one run, with its whole reply and the end of its log."""
    if not (found := history.get(run)):
        raise NotFound(f"no run {run}", "see: alice-workspace issue runs")
    return overview.run(call, found, with_log=True)
