import contextlib
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

from gateway.api import WRITE, Call, Clock, Damaged, Home, Moment, Refused, Result, about, command
from gateway.api.call import file_error
from gateway.api.events import Events
from gateway.api.restoring import Restoring
from gateway.server.tenancy import vacated
from gateway.storage import backups, files
from gateway.storage.vault import Proof, Vault


class Restored(Result):
    home: str
    backed_up: Moment
    replaced_home: Annotated[str | None, about("Where the home that was there has been moved.")]
    keys_left_out: tuple[str, ...]
    precautions: list[str]


@command(effect=WRITE, local=True, example="--file alice.zip")
def restore(
    call: Call, home: Home, clock: Clock, restoring: Restoring, file: Annotated[str, about("From `alice backup`.")]
) -> Restored:
    """Put a backup in the home's place, and keep the home that was there beside it.

    Every account starts halted, with staged work, pending commits and grants dropped, and is reconciled with its
    broker. It needs the passphrase of each home that has one. Where they differ, --secrets-stdin takes
    "backup_passphrase" too.
    """
    place = home.path.resolve()
    aside = place.with_name(f"{place.name}.replaced-{clock.now():%Y%m%dT%H%M%S}")
    try:
        files.make_folder(place.parent)
        unpacked = Path(tempfile.mkdtemp(dir=place.parent, prefix=f"{place.name}.restoring-"))
        with contextlib.ExitStack() as leaving:
            leaving.callback(shutil.rmtree, unpacked, ignore_errors=True)
            manifest = backups.unpack(Path(file).expanduser(), unpacked)
            in_use = any(path.name != "run" for path in place.glob("*"))
            if in_use:
                call.confirm(f"Stop the gateway, and replace {place} with its state of {manifest.at:%Y-%m-%d %H:%M}Z?")
            _ask_first(place, call, restoring)
            leaving.enter_context(vacated(place))
            _prove_in(place, call, restoring)
            precautions = _make_safe(unpacked, call, restoring)
            place.rename(aside)
            unpacked.rename(place)
            files.sync_folder(place.parent)
    except OSError as error:
        raise file_error("restore", error.filename or file, error) from error
    if not in_use:
        shutil.rmtree(aside)
    return Restored(
        home=str(home.path),
        backed_up=manifest.at,
        replaced_home=str(aside) if in_use else None,
        keys_left_out=manifest.keys_left_out,
        precautions=precautions,
        note="Next: alice unlock (if there is a passphrase), alice-uta git sync, then alice-uta account resume",
    )


def _ask_first(place: Path, call: Call, restoring: Restoring) -> None:
    """The gateway runs on while the owner types. The check has to wait for its stop, since a refusal is an event."""
    with contextlib.suppress(Damaged), contextlib.closing(restoring.open(place)) as services:
        if services.get(Vault).has_passphrase:
            call.secret("passphrase")


def _prove_in(place: Path, call: Call, restoring: Restoring) -> None:
    """A home too damaged to check a passphrase is the very one that needs restoring, and it is kept whole."""
    with contextlib.suppress(Damaged), contextlib.closing(restoring.open(place)) as services:
        services.get(Vault).prove(call)


def _make_safe(place: Path, call: Call, restoring: Restoring) -> list[str]:
    with contextlib.closing(restoring.open(place)) as services:
        precautions = restoring.make_safe(services, _prove_backup(services.get(Vault), call))
        services.get(Events).announce("home.restored", by=call.caller.name)
        return precautions


def _prove_backup(vault: Vault, call: Call) -> Proof | None:
    had_another = call.proof is not None
    try:
        return vault.prove(call)
    except Refused:
        if not had_another:
            raise
        return vault.open(call.secret("backup_passphrase", "The backup's own passphrase"))
