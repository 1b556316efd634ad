"""Help, written from the declarations."""

import textwrap
from collections.abc import Iterable
from datetime import timedelta

from gateway.api.command import OWNER, Command, Group
from gateway.api.values import spell_duration
from gateway.surfaces.cli.flags import Flag, Parser
from gateway.surfaces.cli.grammar import Menu

WIDTH = 100

BINARIES = {
    "alice": "Research, and the desk itself: its gateway, settings and events.",
    "alice-uta": "Trading as git: stage orders, commit them with a reason, and the owner pushes.",
    "alice-workspace": "Workspaces, the agents that work in them, and their issues and reports.",
    "traderhub": "Fundamentals, macro data and finished boards.",
}


def menu_help(menu: Menu) -> str:
    place = " ".join(menu.words)
    listed = _columns((word, _gist(entry)) for word, entry in menu.entries.items())
    first = next((command for entry in menu.entries.values() for command in _commands(entry)), None)
    parts = [menu.summary or BINARIES[place], f"Usage: {place} COMMAND [FLAGS]", f"Commands:\n{listed}"]
    parts += [_example(first)] if first else []
    return "\n\n".join([*parts, f"More: {place} COMMAND --help"]) + "\n"


def command_help(parser: Parser) -> str:
    command = parser.command
    own = [flag for flag in parser.flags if not flag.shared]
    required = "".join(f" {_usage(flag)}" for flag in own if flag.field.is_required())
    paragraphs = [textwrap.fill(" ".join(part.split()), WIDTH) for part in command.description.split("\n\n")]
    paragraphs += ["For the owner only."] if command.caller is OWNER else []
    paragraphs.append(f"Usage: {command.name}{required} [FLAGS]")
    for title, flags in (("Flags", own), ("Shared flags", [flag for flag in parser.flags if flag.shared])):
        if flags:
            paragraphs.append(f"{title}:\n{_columns((_usage(flag), describe(flag)) for flag in flags)}")
    return "\n\n".join([*paragraphs, _example(command)]) + "\n"


def describe(flag: Flag) -> str:
    text, default = flag.field.description or "", flag.field.default
    if flag.repeats and not flag.shared:
        text += " Repeatable."
    if default and not flag.field.is_required() and not flag.repeats:
        text += f" Default: {spell_duration(default) if isinstance(default, timedelta) else default}."
    return text.strip()


def _commands(entry: Group | Command) -> list[Command]:
    return list(entry.commands.values()) if isinstance(entry, Group) else [entry]


def _gist(entry: Group | Command) -> str:
    if isinstance(entry, Group):
        return f"{entry.summary} ({', '.join(entry.commands)})"
    return entry.summary + (" (owner)" if entry.caller is OWNER else "")


def _usage(flag: Flag) -> str:
    if flag.is_switch:
        return flag.name
    value = {"as_of": "TIME", "out": "FILE"}.get(flag.key) or flag.key.rpartition("_")[2].upper()
    return f"{flag.name} {'|'.join(flag.choices) or value}"


def _example(command: Command) -> str:
    return f"Example:\n  {command.name} {command.example}".rstrip()


def _columns(pairs: Iterable[tuple[str, str]]) -> str:
    rows = list(pairs)
    indent = min(max((len(left) for left, _ in rows), default=0), 28) + 4
    lines = []
    for left, right in rows:
        text = textwrap.wrap(right, WIDTH - indent, break_on_hyphens=False) or [""]
        if len(left) + 4 > indent:
            text.insert(0, "")
        lines += [f"  {left}".ljust(indent) + text[0], *(" " * indent + more for more in text[1:])]
    return "\n".join(line.rstrip() for line in lines)
