"""From the words of argv to a command, and from half-typed words to what may follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.api.command import Command, Group
from gateway.api.errors import BadInput
from gateway.api.services import Service
from gateway.runtime.registry import Registry
from gateway.surfaces.cli.flags import Parser


@dataclass(frozen=True)
class Menu:
    """Words that name a binary or a group, and stop short of a command."""

    words: tuple[str, ...]
    summary: str
    entries: dict[str, Group | Command]


class Grammar(Service):
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._parsers: dict[tuple[str, ...], Parser] = {}

    def resolve(self, binary: str, argv: Sequence[str]) -> tuple[Parser | Menu, list[str]]:
        """What the leading words name, and the rest of argv."""
        if binary not in self._registry.binaries:
            raise BadInput(f'no program "{binary}"', f"use one of {', '.join(self._registry.binaries)}")
        words = self._registry.words(binary)
        if not argv or argv[0].startswith("-"):
            return Menu((binary,), "", {word: self._registry.load(binary, word) for word in words}), list(argv)
        word, *rest = argv
        if word not in words:
            raise self._unknown((binary,), list(words), argv)
        entry = self._registry.load(binary, word)
        if isinstance(entry, Command):
            return self.parser(entry), rest
        if rest and not rest[0].startswith("-"):
            if rest[0] not in entry.commands:
                raise self._unknown((binary, word), list(entry.commands), argv)
            return self.parser(entry.commands[rest[0]]), rest[1:]
        if entry.default and rest not in (["--help"], ["-h"]):
            return self.parser(entry.commands[entry.default]), rest
        return Menu((binary, word), entry.summary, dict(entry.commands)), rest

    def parser(self, command: Command) -> Parser:
        if command.words not in self._parsers:
            self._parsers[command.words] = Parser(command)
        return self._parsers[command.words]

    def complete(self, binary: str, typed: Sequence[str]) -> list[str]:
        """What the last, unfinished word could become."""
        *before, partial = typed or [""]
        before = before[1:] if before[:1] == ["help"] else before
        try:
            found, rest = self.resolve(binary, before)
            if isinstance(found, Parser) and not rest and len(found.command.words) > len(before) + 1:
                found, _ = self.resolve(binary, [*before, "--help"])
        except BadInput:
            return []
        if isinstance(found, Menu):
            candidates = list(found.entries)
        elif awaiting := next((f for f in found.flags if rest[-1:] == [f.name] and not f.is_switch), None):
            candidates = awaiting.choices
        else:
            candidates = [flag.name for flag in found.flags if flag.repeats or flag.name not in rest]
        return [candidate for candidate in candidates if candidate.startswith(partial)]

    def _unknown(self, known: tuple[str, ...], choices: list[str], argv: Sequence[str]) -> BadInput:
        from gateway.surfaces.cli import hints

        return hints.for_command(self._registry, self.parser, known, choices, argv)
