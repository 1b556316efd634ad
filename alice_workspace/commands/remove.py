from alice_workspace.arguments import WorkspaceId
from alice_workspace.workspaces.provision import Provisioner
from gateway.api import WRITE, Call, Result, command
from gateway.api.workspaces import Workspaces


class Archived(Result):
    id: str
    name: str
    archive: str


@command(effect=WRITE, example="--id research")
def remove(call: Call, workspaces: Workspaces, provisioner: Provisioner, id: WorkspaceId) -> Archived:
    """Archive a workspace. Its schedules stop; its files, inbox entries and trades are kept."""
    workspace = workspaces.find(id)
    provisioner.require_removable(workspace)
    call.confirm(f"Archive {workspace.name} and stop its schedules?")
    note = f"To bring it back: alice-workspace restore --id {workspace.id}"
    return Archived(id=workspace.id, name=workspace.name, archive=str(provisioner.remove(workspace)), note=note)
