from pathlib import Path
from typing import Annotated

from gateway.api import WRITE, BadInput, Call, Clock, Home, NotFound, Result, about, command
from gateway.storage import backups
from gateway.storage.secrets import Secrets


class Backup(Result):
    file: str
    files: int
    bytes: int
    keys_left_out: tuple[str, ...]


@command(effect=WRITE, local=True, example="--file alice.zip")
def backup(
    call: Call,
    home: Home,
    clock: Clock,
    secrets: Secrets,
    file: Annotated[str | None, about("Where to write it; by default a dated name in this folder.")] = None,
) -> Backup:
    """Copy the home to one file, while it runs. Broker keys stay sealed, and no other key or login is copied."""
    manifest = backups.Manifest(at=clock.now(), keys_left_out=tuple(secrets.names()))
    path = Path(file or f"alice-{manifest.at:%Y%m%d-%H%M%S}.zip").expanduser().resolve()
    if not any((home / name).exists() for name in ("events", "trading", "workspaces")):
        raise NotFound(f"{home.path} holds nothing to back up", "check ALICE_HOME")
    if path.is_relative_to(home.path.resolve()):
        raise BadInput(f"{path} is inside the home, and would be lost with it", "give --file a place outside")
    if path.exists():
        call.confirm(f"Replace {path}?")
    count = backups.write(home.path.resolve(), path, manifest)
    return Backup(file=str(path), files=count, bytes=path.stat().st_size, keys_left_out=manifest.keys_left_out)
