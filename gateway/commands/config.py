import json
from typing import Annotated, Any

from gateway.api import OWNER, READ, WRITE, BadInput, Call, Group, Listing, NotFound, Result, Row, about, did_you_mean
from gateway.storage.config import Config, Section, flat
from gateway.storage.events import Events
from gateway.storage.vault import Vault

config = Group("Settings, as validated JSON files that take effect without a restart.", default="list")

Key = Annotated[str, about('A section, then the path inside it, such as "agents.default".')]


class SettingLine(Row):
    key: str
    value: Any


class Entries(Listing):
    settings: list[SettingLine]
    problems: list[str] = []


class Setting(Result):
    key: str
    value: Any
    file: str


class Change(Row):
    key: str
    in_force: Any
    edited: Any


class Changes(Result):
    changes: list[Change]


@config.command(effect=READ, example="--section agents")
def list_(settings: Config, section: Annotated[str | None, about("Only this section.")] = None) -> Entries:
    """List the settings that are in force, and say if a file is not."""
    sections = [settings.section(section)] if section else settings.sections()
    entries = [SettingLine(key=key, value=value) for one in sections for key, value in flat(settings.get(one)).items()]
    return Entries(settings=entries, problems=[problem for one in sections if (problem := settings.problem(one))])


@config.command(effect=READ, example="--key agents.default")
def get(settings: Config, key: Key) -> Setting:
    """Read one setting."""
    name, *path = key.split(".")
    section = settings.section(name)
    value: Any = settings.get(section).model_dump(mode="json")
    for part in path:
        if not isinstance(value, dict) or part not in value:
            near = did_you_mean(key, flat(settings.get(section)))
            raise NotFound(f'no setting "{key}"{near}', f"see: alice config list --section {name}")
        value = value[part]
    return Setting(key=key, value=value, file=str(settings.path(section)), note=settings.problem(section))


@config.command(effect=WRITE, caller=OWNER, example="--key agents.default --value codex")
def set_(
    call: Call,
    settings: Config,
    vault: Vault,
    events: Events,
    key: Key,
    value: Annotated[str, about("Plain text, or JSON for a list, an object, true, false or null.")],
) -> Setting:
    """Change one setting. A value that is not valid changes nothing."""
    name, *path = key.split(".")
    section = settings.section(name)
    if not path:
        raise BadInput(f'"{key}" is a whole section', f"see its keys: alice config list --section {name}")

    def change(current: Section) -> dict[str, Any]:
        holder = whole = current.model_dump(mode="json")
        for part in path[:-1]:
            if holder.get(part) is None:
                holder[part] = {}
            holder = holder[part]
            if not isinstance(holder, dict):
                raise BadInput(f'"{part}" has no keys inside it', "set it whole, as JSON")
        holder[path[-1]] = _decoded(value)
        return whole

    settings.update(section, change, vault.prove(call) if section.protected else None)
    events.announce("config.changed", by=call.caller.name, key=key)
    return get(settings, key)


@config.command(effect=WRITE, caller=OWNER)
def confirm(call: Call, settings: Config, vault: Vault, events: Events) -> Changes:
    """Put edits by hand to protected settings in force, after showing them. Needs the passphrase."""
    waiting, changes = [], []
    for section in settings.sections():
        edited, in_force = settings.edited(section), settings.trusted(section)
        if edited != in_force:
            before, after = flat(in_force) if in_force else {}, flat(edited)
            keys = (key for key in {**before, **after} if before.get(key) != after.get(key))
            changes += [Change(key=key, in_force=before.get(key), edited=after.get(key)) for key in keys]
            settings.vet(edited, in_force)
            waiting.append(edited)
    if not waiting:
        return Changes(changes=[], note="Every file is in force already.")
    call.confirm("Put these in force?", showing=Changes(changes=changes))
    proof = vault.prove(call)
    for edited in waiting:
        settings.confirm(edited, proof)
        events.announce("config.changed", by=call.caller.name, key=edited.name)
    return Changes(changes=changes, note="These are now in force.")


def _decoded(text: str) -> Any:
    """Numbers stay text, so that no decimal passes through a float; the section's model converts them."""
    if text not in ("true", "false", "null") and not text.startswith(("[", "{", '"')):
        return text
    try:
        return json.loads(text, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"--value is not valid JSON: {error}", "put JSON in single quotes") from None
