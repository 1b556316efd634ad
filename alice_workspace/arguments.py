"""The flags that workspace commands share."""

from typing import Annotated

from alice_workspace.settings import Effort
from gateway.api import about, form

WorkspaceId = Annotated[str, about("The workspace's id or name.")]
Model = Annotated[
    str | None,
    about(
        "The model, in place of the agent's own choice.",
        pattern=form(r"^\w[\w.:/@\[\]-]{0,99}$", "a model's name, with no space"),
    ),
]
Session = Annotated[
    str | None,
    about(
        'Carry on an earlier session: its id, or "last".', pattern=form(r"^\w[\w-]{0,127}$", "a session's id, or last")
    ),
]
Thinking = Annotated[Effort | None, about("How hard the model thinks. Gemini CLI has no such setting.")]
