import re
import unicodedata
from typing import Annotated

from alice_workspace.workspaces.provision import Provisioner
from alice_workspace.workspaces.templates import DEFAULT
from gateway.api import WRITE, BadInput, Result, about, command
from gateway.api.replay import Replays


class Made(Result):
    id: str
    name: str
    path: str
    replay: str | None = None


@command(effect=WRITE, example="--name research")
def new(
    provisioner: Provisioner,
    replays: Replays,
    name: Annotated[str, about("What history will call it.", max_length=40)],
    template: Annotated[str, about("Which skills it has; see `template list`.")] = DEFAULT,
    replay: Annotated[
        str | None, about("A replay account. The workspace sees nothing after its clock, and no other account.")
    ] = None,
) -> Made:
    """Make a workspace: a git repository with AGENTS.md and the skills, and an identity of its own."""
    slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))
    if not slug:
        raise BadInput(f'--name "{name}" has no letter or digit', "choose one such as research")
    workspace = provisioner.create(slug, template, replays.of(replay).account if replay else None)
    note = f"Next: alice-workspace open --id {slug} --agent claude"
    return Made(id=workspace.id, name=workspace.name, path=str(workspace.path), replay=workspace.replay, note=note)
