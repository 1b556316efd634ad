from gateway.api import READ, Call, Listing, Row, command
from gateway.api.workspaces import Workspaces


class WorkspaceLine(Row):
    name: str
    id: str | None = None
    path: str | None = None


class WorkspaceList(Listing):
    workspaces: list[WorkspaceLine]


@command(effect=READ)
def list_(call: Call, workspaces: Workspaces) -> WorkspaceList:
    """List the workspaces. A workspace sees the others' names, and not their ids."""
    workspaces.main()
    return WorkspaceList(
        workspaces=[
            WorkspaceLine(name=each.name, id=each.id, path=str(each.path))
            if call.caller.workspace in (None, each)
            else WorkspaceLine(name=each.name)
            for each in workspaces.all()
        ]
    )
