"""The flags that workspace commands share."""

from typing import Annotated

from alice_workspace.settings import Effort
from gateway.api import about

WorkspaceId = Annotated[str, about("The workspace's id or name.")]
Model = Annotated[
    str | None, about("The model, in place of the agent's own choice.", pattern=r"^\w[\w.:/@\[\]-]{0,99}$")
]
Session = Annotated[str | None, about('Carry on an earlier session: its id, or "last".', pattern=r"^\w[\w-]{0,127}$")]
Thinking = Annotated[Effort | None, about("How hard the model thinks. Gemini CLI has no such setting.")]
