"""Validated JSON settings, one file a section under `config/`, read again whenever a file changes.

The version in force is kept under `secrets/`. It stands in when an edit is invalid and, for a protected section
in a home with a passphrase, it is signed and stands until the owner confirms the edit.
"""

import json
import pkgutil
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import ValidationError

from gateway.api.errors import BadInput, Damaged, NotFound, Refused, did_you_mean, explain
from gateway.api.services import Home, Service, Services
from gateway.api.values import Value
from gateway.storage import config_checks, files
from gateway.storage.vault import Proof, Vault

MAX_BYTES = 4 << 20


class Setting(Value, extra="forbid"):
    """A part of a section. A key that is not known is an error, since a misspelt limit must not pass for none."""


class Section(Setting):
    """One file of settings. Every field has a default. Change to a `protected` one can loosen a defence."""

    name: ClassVar[str]
    protected: ClassVar[bool] = False

    version: Literal[1] = 1

    def without_trust(self) -> Self:
        """What is left of this section when a forgotten passphrase is reset."""
        return self

    def or_stricter(self, other: Self) -> Self:
        """For a restore: this protected section, but as strict as the one that it replaces. In doubt that one stays."""
        return other

    def after_restore(self, replaced: Self | None) -> Self:
        """Without the trust that an old backup must not bring back by itself."""
        return self

    def doubts(self, services: Services) -> Iterator[str]:
        """What is wrong with it, beyond what the marks on its fields say (see `config_checks`)."""
        return iter(())


S = TypeVar("S", bound=Section)


class _Kept(Value):
    version: int = 1
    content: str
    signature: str = ""


@dataclass(frozen=True)
class _Loaded:
    fingerprint: object
    value: Any
    problem: str | None = None


class Config(Service):
    def __init__(self, services: Services, sections: Mapping[str, str]) -> None:
        """`sections` gives each section's class as "module:Class", so that none is imported before it is used."""
        self._services, self._sections = services, sections
        self._home, self._vault = services.get(Home), services.get(Vault)
        self._loaded: dict[str, _Loaded] = {}
        self._paths: dict[str, Path] = {}
        self._lock = threading.RLock()

    def sections(self) -> list[type[Section]]:
        return [self.section(name) for name in self._sections]

    def section(self, name: str) -> type[Section]:
        if name not in self._sections:
            raise NotFound(f'no config section "{name}"{did_you_mean(name, self._sections)}', "see: alice config list")
        section: type[Section] = pkgutil.resolve_name(self._sections[name])
        return section

    def path(self, section: type[Section]) -> Path:
        if section.name not in self._paths:  # a push asks a hundred times
            self._paths[section.name] = self._home / f"config/{section.name}.json"
        return self._paths[section.name]

    def get(self, section: type[S]) -> S:
        value: S = self._current(section).value
        return value

    def trusted(self, section: type[S]) -> S | None:
        """What is in force, or None if its signed copy is damaged."""
        try:
            return self.get(section)
        except Damaged:
            return None

    def problem(self, section: type[Section]) -> str | None:
        """Why the file is not what is in force, if it is not."""
        return self._current(section).problem

    def update(self, section: type[S], change: Callable[[S], S | dict[str, Any]], proof: Proof | None = None) -> S:
        """Change a section as one step."""
        with self._lock:
            changed = change(before := self.get(section))
            try:
                value = section.model_validate(changed if isinstance(changed, dict) else changed.model_dump())
            except ValidationError as error:
                raise BadInput(explain(error, lambda key: f"{section.name}.{key}"), "see: alice config list") from None
            self.vet(value, before)
            self.store(value, proof)
            return value

    def doubts(self, value: Section) -> list[str]:
        """The values that load, and that are out of range or name nothing."""
        return [*config_checks.doubts(value, value.name, self._services), *value.doubts(self._services)]

    def vet(self, value: Section, before: Section | None) -> None:
        """Refuse what a change brings in. What was stored already must not stand in the way of another change."""
        found = list(config_checks.doubts(value, value.name, self._services, before))
        if own := list(value.doubts(self._services)):
            found += [each for each in own if not before or each not in set(before.doubts(self._services))]
        if found:
            raise BadInput(
                f"nothing was changed: {'; '.join(found[:5])}", f"see: alice config list --section {value.name}"
            )

    def store(self, value: Section, proof: Proof | None) -> None:
        """An edit by hand that was not in force is kept as `<name>.json.unused`."""
        with self._lock:
            path, kept = self.path(type(value)), files.load(self._kept_path(type(value)), _Kept)
            try:
                in_force = kept is not None and self.edited(type(value)).model_dump_json() == kept.content
            except BadInput:
                in_force = False
            self.confirm(value, proof)
            if not in_force and path.exists():
                files.replace(path.with_suffix(".json.unused"), path.read_bytes())
            files.save(path, value)

    def edited(self, section: type[S]) -> S:
        """What the file says, whether or not it is in force."""
        path = self.path(section)
        try:
            with open(path, "rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB")
            return section.model_validate(json.loads(content, parse_float=str, object_pairs_hook=_without_repeats))
        except FileNotFoundError:
            return section()
        except ValidationError as error:
            raise BadInput(f"{path} is not valid: {explain(error)}", "mend the file") from None
        except (ValueError, OSError, RecursionError) as error:
            raise BadInput(f"{path} is not valid JSON: {error}", "mend the file") from None

    def confirm(self, value: Section, proof: Proof | None) -> None:
        """Put a value in force, and leave the file as the owner typed it."""
        with self._lock:
            self._keep(value, proof)
            self._loaded.pop(value.name, None)

    def sign_all(self, proof: Proof) -> None:
        """Comes before a passphrase is set, so that a crash cannot leave one over unsigned settings."""
        for section in self.sections():
            if section.protected:
                self.confirm(self.get(section), proof)

    def _current(self, section: type[Section]) -> _Loaded:
        fingerprint = (files.fingerprint(self.path(section)), self._vault.has_passphrase)
        loaded = self._loaded.get(section.name)
        if loaded and loaded.fingerprint == fingerprint:
            return loaded
        with self._lock:
            loaded = self._loaded[section.name] = _Loaded(fingerprint, *self._load(section))
            return loaded

    def _load(self, section: type[Section]) -> tuple[Section, str | None]:
        kept, needs_signature = self._kept(section), self._needs_signature(section)
        try:
            edited = self.edited(section)
        except BadInput as error:
            if kept is None and not needs_signature:
                raise
            return kept or section(), f"{error.message}; the last good version is in force"
        if edited == (kept or section()):
            return edited, None
        if needs_signature:
            return kept or section(), f"{self.path(section)} was edited by hand, and waits for: alice config confirm"
        self._keep(edited, None)
        return edited, None

    def _needs_signature(self, section: type[Section]) -> bool:
        return section.protected and self._vault.has_passphrase

    def _kept_path(self, section: type[Section]) -> Path:
        return self._home / f"secrets/in-force/{section.name}.json"

    def _kept(self, section: type[Section]) -> Section | None:
        kept = files.load(self._kept_path(section), _Kept)
        if kept is None:
            return None
        message = f"{section.name}\n{kept.content}".encode()
        if self._needs_signature(section) and not self._vault.is_signed(message, kept.signature):
            hint = f"check {self.path(section)}, then run: alice config confirm"
            raise Damaged(f"the signed copy of the {section.name} settings has been tampered with", hint)
        return section.model_validate_json(kept.content)

    def _keep(self, value: Section, proof: Proof | None) -> None:
        if self._needs_signature(type(value)) and not proof:
            raise Refused(f"changing the {value.name} settings needs the passphrase", code="needs-secret")
        content = value.model_dump_json()
        signature = proof.sign(f"{value.name}\n{content}".encode()) if proof else ""
        files.save(self._kept_path(type(value)), _Kept(content=content, signature=signature))


def flat(section: Section) -> dict[str, Any]:
    """Each setting by its whole key, such as "agents.default"."""

    def walk(key: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict) and value:
            for name, inner in value.items():
                yield from walk(f"{key}.{name}", inner)
        else:
            yield key, value

    return dict(walk(section.name, section.model_dump(mode="json", exclude={"version"})))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found
