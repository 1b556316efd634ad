from alice_workspace.arguments import WorkspaceId
from alice_workspace.settings import SandboxSettings
from gateway.api import READ, WRITE, Call, Group, Result, Workspace
from gateway.api.workspaces import Workspaces
from gateway.storage.config import Config
from gateway.storage.events import Events
from gateway.storage.vault import Proof, Vault

evolution = Group("Lift the sandbox for one workspace, so that its agent can work on anything.", default="status")


class Evolving(Result):
    workspaces: list[str]


@evolution.command(effect=READ)
def status(workspaces: Workspaces, config: Config) -> Evolving:
    """Name the workspaces whose agents have no sandbox."""
    names = [each.name for each in workspaces.all() if each.key in config.get(SandboxSettings).evolving]
    return Evolving(workspaces=names, note=None if names else "Evolution mode is off everywhere.")


@evolution.command(effect=WRITE, example="--id tooling")
def on(call: Call, workspaces: Workspaces, config: Config, vault: Vault, events: Events, id: WorkspaceId) -> Evolving:
    """Let a workspace's agents read and change whatever you can, Alice's source included. It gives no approval."""
    workspace = workspaces.find(id)
    unguarded = "" if vault.has_passphrase else " With no passphrase set, they could also act as you."
    call.confirm(f"Agents in {workspace.name}, scheduled ones too, will reach all your files.{unguarded} Go on?")
    _switch(config, workspace, vault.prove(call), to=True)
    events.announce("evolution.on", by=call.caller.name, workspace=workspace.name)
    return status(workspaces, config).but(note=f"To end it: alice-workspace evolution off --id {workspace.name}")


@evolution.command(effect=WRITE, example="--id tooling")
def off(call: Call, workspaces: Workspaces, config: Config, vault: Vault, events: Events, id: WorkspaceId) -> Evolving:
    """Put the sandbox back, for agents that start from now on."""
    workspace = workspaces.find(id)
    _switch(config, workspace, vault.prove_to_tighten(call), to=False)
    events.announce("evolution.off", by=call.caller.name, workspace=workspace.name)
    return status(workspaces, config)


def _switch(config: Config, workspace: Workspace, proof: Proof | None, *, to: bool) -> None:
    def change(settings: SandboxSettings) -> SandboxSettings:
        others = [key for key in settings.evolving if key != workspace.key]
        return settings.but(evolving=(*others, *[workspace.key] * to))

    config.update(SandboxSettings, change, proof)
