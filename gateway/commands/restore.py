import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from gateway.api import WRITE, AliceError, Call, Clock, Damaged, Home, Moment, Refused, Result, Row, about, command
from gateway.api.call import file_error
from gateway.runtime.restoring import Restoration, Restoring
from gateway.server.home_lock import vacated
from gateway.storage import backups, files
from gateway.storage.config import Config, Section, flat
from gateway.storage.events import Events
from gateway.storage.vault import Proof, Vault


class Difference(Row):
    key: str
    backup: Any
    replaced: Any
    in_force: Any


class Restored(Result):
    home: str
    backed_up: Moment
    replaced_home: Annotated[str | None, about("Where the home that was there has been moved.")]
    keys_left_out: tuple[str, ...]
    precautions: list[str]
    settings: Annotated[list[Difference], about("Those in which the two homes differ. The stricter is in force.")]


@command(effect=WRITE, local=True, example="--file alice.zip")
def restore(
    call: Call, home: Home, clock: Clock, restoring: Restoring, file: Annotated[str, about("From `alice backup`.")]
) -> Restored:
    """Put a backup in the home's place, and keep the home that was there beside it.

    Every account starts halted, with staged work, pending commits and grants dropped, and is reconciled with its
    broker. Where the two homes differ in a guard or another defence, the stricter stays. It needs the passphrase of
    each home that has one. Where they differ, --secrets-stdin takes "backup_passphrase" too.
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
            precautions, differences = _make_safe(unpacked, place if in_use else None, call, restoring)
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
        settings=differences,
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


def _make_safe(
    place: Path, replacing: Path | None, call: Call, restoring: Restoring
) -> tuple[list[str], list[Difference]]:
    had_passphrase = call.proof is not None
    with contextlib.ExitStack() as opened:
        services = opened.enter_context(contextlib.closing(restoring.open(place)))
        replaced = opened.enter_context(contextlib.closing(restoring.open(replacing))) if replacing else None
        config, vault, precautions = services.get(Config), services.get(Vault), []
        if had_passphrase and not vault.has_passphrase:
            config.sign_all(proof := Proof(os.urandom(32)))
            vault.set_passphrase(call.secret("passphrase"), proof)
            precautions.append("the passphrase stays, though the backup had none")
        proof_there = _prove_backup(vault, call)
        if had_passphrase and "backup_passphrase" in call.secrets:
            precautions.append("the passphrase is the backup's again; to change it: alice passphrase set")
        differences = list(_keep_the_stricter(config, replaced.get(Config) if replaced else None, proof_there))
        restoration = Restoration(services, replaced, proof_there)
        precautions += [line for precaution in restoring.precautions for line in precaution(restoration)]
        services.get(Events).announce("home.restored", by=call.caller.name)
        return precautions, differences


def _keep_the_stricter(config: Config, replaced: Config | None, proof: Proof | None) -> Iterator[Difference]:
    for section in config.sections():
        if not (backup := _in_force(config, section)):
            continue
        other = _in_force(replaced, section) if replaced and replaced.path(section).exists() else None
        kept = (backup.or_stricter(other) if other and section.protected else backup).after_restore(other)
        if kept != backup:
            config.store(kept, proof)
        was, then, now = flat(backup), flat(other or backup), flat(kept)
        keys = (key for key in {**was, **then} if not was.get(key) == then.get(key) == now.get(key))
        yield from (
            Difference(key=key, backup=was.get(key), replaced=then.get(key), in_force=now.get(key)) for key in keys
        )


def _in_force(config: Config, section: type[Section]) -> Section | None:
    with contextlib.suppress(AliceError):
        return config.get(section)
    return None


def _prove_backup(vault: Vault, call: Call) -> Proof | None:
    had_another = call.proof is not None
    try:
        return vault.prove(call)
    except Refused:
        if not had_another:
            raise
        return vault.open(call.secret("backup_passphrase", "The backup's own passphrase"))
