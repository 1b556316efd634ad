"""Names that scripts depend on, and the commands that the docs and skills show.

After adding a command, flag or field, `UPDATE_SNAPSHOTS=1 pytest tests/contract -k <group>` rewrites its snapshot.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

from gateway.api import Command
from gateway.app import assemble
from gateway.runtime.registry import Registry, validate
from gateway.surfaces.cli.grammar import Grammar, Menu
from tests.support.outside import ROOT

SERVICES = assemble(Path("/nonexistent"))
REGISTRY, GRAMMAR = SERVICES.get(Registry), SERVICES.get(Grammar)
WORDS = [f"{binary}.{word}" for binary in REGISTRY.binaries for word in REGISTRY.words(binary)]
PAGES = sorted(path for pattern in ("*.md", "docs/*.md", "skills/*/*.md", "data/*.md") for path in ROOT.glob(pattern))
SNAPSHOTS = Path(__file__).with_name("snapshots")
CALL = r"(?:alice|alice-uta|alice-workspace|traderhub) [a-z]"


def commands_of(name):
    entry = REGISTRY.load(*name.split("."))
    return [entry] if isinstance(entry, Command) else list(entry.commands.values())


def shape(schema, definitions, within=()):
    """A schema on one line, without its prose."""
    if reference := schema.get("$ref", "").rpartition("/")[2]:
        return reference if reference in within else shape(definitions[reference], definitions, (*within, reference))
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return "|".join(shape(option, definitions, within) for option in options).replace("|null", "?")
    if "properties" in schema:
        return (
            "{"
            + ", ".join(f"{name}: {shape(inner, definitions, within)}" for name, inner in schema["properties"].items())
            + "}"
        )
    if "items" in schema:
        return f"[{shape(schema['items'], definitions, within)}]"
    return "|".join(map(str, schema.get("enum", ()))) or schema.get("format") or schema.get("type", "any")


def check(line, *, complete):
    lexer = shlex.shlex(line, posix=True, punctuation_chars="|>)")
    lexer.whitespace_split = True
    binary, *argv = iter(lambda: word if (word := lexer.get_token()) not in (None, "|", ">", ")") else None, None)
    found, rest = GRAMMAR.resolve(binary, argv)
    if isinstance(found, Menu):
        assert rest in ([], ["--help"]), line
    elif complete:
        arguments, options = found.parse(rest)
        if not (options.help or options.wants_schema):
            validate(found.command, arguments)
    else:  # in running text, a flag may be named without its value
        assert {word for word in rest if word.startswith("--")} <= {flag.name for flag in found.flags}, line


@pytest.mark.parametrize("name", WORDS)
def test_schemas_match_their_snapshot(name):
    lines = []
    for schema in sorted((command.schema() for command in commands_of(name)), key=lambda schema: schema["command"]):
        lines.append(f"{schema['command']} ({schema['caller']}, {schema['effect']})")
        lines += [f"  {part} {shape(schema[part], schema[part].get('$defs'))}" for part in ("arguments", "result")]
    path, text = SNAPSHOTS / f"{name}.txt", "\n".join(lines) + "\n"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)

    assert text == path.read_text()


def test_no_snapshot_has_lost_its_command():
    assert {path.stem for path in SNAPSHOTS.iterdir()} <= set(WORDS)


@pytest.mark.parametrize("name", WORDS)
def test_every_command_has_help_and_an_example_that_parses(alice, name):
    for command in commands_of(name):
        check(f"{command.name} {command.example}", complete=True)
        assert command.summary.endswith(".")
        assert f"Example:\n  {command.name}" in alice.run(f"{command.name} --help").out
        assert alice.run(f"{command.name} --schema").json["command"] == command.name


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_command_that_a_page_shows_parses(page):
    text = page.read_text().replace("\\\n", " ")
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(rf"(?:^\s*|\| |\$\()({CALL}.*)", block, re.MULTILINE):
            check(line.removesuffix(')"'), complete=True)
    for line in re.findall(rf"`({CALL}[^`]*)`", re.sub(r"```.*?```", "", text, flags=re.DOTALL)):
        check(line, complete=False)
