from alice_workspace.arguments import WorkspaceId
from alice_workspace.workspaces.provision import Provisioner
from gateway.api import WRITE, Call, Result, command
from gateway.storage.vault import Vault


class Restored(Result):
    id: str
    name: str
    path: str


@command(effect=WRITE, example="--id research")
def restore(call: Call, provisioner: Provisioner, vault: Vault, id: WorkspaceId) -> Restored:
    """Bring an archived workspace back as it was, with its schedules, memory, grants and evolution mode."""
    vault.prove(call)
    workspace = provisioner.restore(id)
    return Restored(id=workspace.id, name=workspace.name, path=str(workspace.path))
