"""The flags that workspace commands share."""

from typing import Annotated

from gateway.api import about

WorkspaceId = Annotated[str, about("The workspace's id or name.")]
Model = Annotated[
    str | None, about("The model, in place of the agent's own choice.", pattern=r"^\w[\w.:/@\[\]-]{0,99}$")
]
