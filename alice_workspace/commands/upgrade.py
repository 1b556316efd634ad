from typing import Annotated

from alice_workspace.workspaces.injection import Change
from alice_workspace.workspaces.provision import Provisioner
from gateway.api import WRITE, BadInput, Listing, Row, about, command
from gateway.api.workspaces import Workspaces


class Place(Row):
    workspace: str


class ChangeLine(Change, Place):
    pass


class Changes(Listing):
    changes: list[ChangeLine]


@command(effect=WRITE, example="--id research")
def upgrade(
    workspaces: Workspaces,
    provisioner: Provisioner,
    id: Annotated[str | None, about("The workspace's id or name; by default, every workspace.")] = None,
    template: Annotated[str | None, about("Change to this template.")] = None,
) -> Changes:
    """Refresh AGENTS.md and the skills. Edits to them are merged, or kept where they clash."""
    if template and not id:
        raise BadInput("--template changes one workspace", "name it with --id")
    changes = [
        ChangeLine(workspace=workspace.name, **dict(change))
        for workspace in ([workspaces.find(id)] if id else workspaces.all())
        for change in provisioner.upgrade(workspace, template)
    ]
    changes.sort(key=lambda line: not line.detail)  # what needs the user's eye must not fall off the first page
    return Changes(changes=changes, note=None if changes else "Everything is up to date.")
