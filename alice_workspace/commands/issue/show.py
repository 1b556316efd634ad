from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import IssueView
from gateway.api import READ, Call


@group.issue.command(effect=READ, example="--id morning")
def show(call: Call, overview: Overview, id: IssueId) -> IssueView:
    """Show one issue, with its body and comments."""
    return overview.issue(call, id, whole=True)
