"""What to say to words that name no command or no flag: what was probably meant, and where it is plain, the line."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from gateway.api.command import READ, Command
from gateway.api.errors import AliceError, BadInput
from gateway.runtime.registry import Registry, validate
from gateway.surfaces.cli.flags import Flag, Parser
from gateway.surfaces.cli.vocabulary import FLAGS, SAME, VERBS, asking, likeliest, likeness

Words = tuple[str, ...]

LONGEST_LINE = 1000  # a hint is cut short at some length, and half a line must not be offered


def for_flags(parser: Parser, argv: Sequence[str], stray: str) -> BadInput:
    own = ", ".join(flag.name for flag in parser.flags if not flag.shared)
    offer, name = own and f"; it takes {own}", stray.partition("=")[0]
    if name == "--as-of":
        message = "no flag --as-of: this command's source does not say when each figure became known"
        return BadInput(message, f"see: {parser.command.name} --help", code="bad-usage")
    line = _mended(parser, argv)
    if stray.startswith("-"):
        message = f"no flag {name}{asking(flag.name for flag in _flags_like(parser, name, argv)) or offer}"
    else:
        message = f'"{stray}" follows no flag' + ("" if line else f" (quote a value that has spaces){offer}")
    return BadInput(message, f"try: {line}" if line else _example(parser.command), code="bad-usage")


def for_command(
    registry: Registry, parser: Callable[[Command], Parser], known: Words, choices: Sequence[str], argv: Sequence[str]
) -> BadInput:
    """`known` is the binary and any group that was understood, and `argv` all that followed the binary."""
    binary, place, unknown = known[0], " ".join(known), argv[len(known) - 1]
    meant: dict[str, tuple[Command | None, Sequence[str]]] = {}
    if f"{binary}-{argv[0]}" in registry.binaries:  # alice uta git status
        meant[f"{binary}-{argv[0]}"] = None, argv[1:]
    else:
        for words, command, used in likeliest(_places(registry, known, argv)):
            meant[" ".join(words)] = command, argv[used:]
    message, hint = f'{place} has no command "{unknown}"{asking(meant)}', f"see: {place} --help"
    if len(meant) == 1:
        ((name, (command, rest)),) = meant.items()
        line = _mended(parser(command), rest) if command else shlex.join([*name.split(), *rest])
        hint = f"try: {line}" if line else _example(command) if command else hint
    if not meant:
        message += f"; it has {', '.join(choices)}"
    elif len(known) > 1 and not any(name.startswith(f"{place} ") for name in meant):
        message += f" {place} has {', '.join(choices)}"
    return BadInput(message, hint, code="bad-usage")


def _places(
    registry: Registry, known: Words, argv: Sequence[str]
) -> Iterator[tuple[tuple[Words, Command | None, int], float]]:
    """Each command and group, how many words of argv it would stand for, and its score.

    Two words that fit beat one. A verb alone is looked for in other groups only if it reads, so that `issue close`
    does not lead to closing a position.
    """
    first, second = [*(word for word in argv[:2] if not word.startswith("-")), ""][:2]
    for command in registry.commands():
        binary, *path = command.words
        at_home = binary == known[0]
        group, verb = likeness(first, path[0], VERBS), likeness(second, path[-1], VERBS) if second else 0
        if len(path) == 2 and group and verb:
            yield (command.words, command, 2), 10 + group + verb + at_home / 2
        elif alone := likeness(first, path[-1], VERBS):
            yield (command.words, command, len(known)), alone + at_home * (1 + (len(path) == 1))
        elif len(known) > 1 and verb == SAME and command.effect is READ:
            yield (command.words, command, 2), 0.5
    for binary in registry.binaries if len(known) == 1 else ():
        for word in registry.words(binary):
            if (like := likeness(first, word, VERBS)) and not isinstance(registry.load(binary, word), Command):
                yield ((binary, word), None, 1), like + (binary == known[0])


def _flags_like(parser: Parser, name: str, argv: Sequence[str]) -> list[Flag]:
    free = (flag for flag in parser.flags if flag.repeats or flag.name not in argv)
    scored = ((flag, likeness(name, flag.name, FLAGS)) for flag in free)
    return likeliest((flag, score and score + (flag.field.is_required() - flag.shared) / 3) for flag, score in scored)


def _mended(parser: Parser, argv: Sequence[str]) -> str | None:
    """The whole line with each stray word given its flag, if there is one way to do that and the line is then valid."""
    if len(shlex.join(argv)) > LONGEST_LINE:
        return None
    words: list[str] = []
    bare: list[int] = []  # the places in `words` of values that have no flag
    last, typed = None, iter(argv)
    for word in typed:
        name, equals, value = word.partition("=")
        if not word.startswith("-"):
            if last and last.repeats:  # --target A=1 B=2
                words.append(last.name)
            else:
                bare.append(len(words))
            words.append(word)
            continue
        found = [flag for flag in parser.flags if name in flag.names] or _flags_like(parser, name, argv)
        if len(found) != 1:
            return None
        last = found[0]
        words += [last.name + equals + value] if equals or last.is_switch else [last.name, next(typed, "")]
    own = [flag for flag in parser.flags if not (flag.shared or flag.is_switch)]
    wanted = [flag for flag in own if flag.field.is_required()] or own[: bare == [0]]
    missing = [flag for flag in wanted if flag.name not in words]
    if bare and len(bare) != len(missing):
        return None
    for place, flag in reversed(list(zip(bare, missing, strict=False))):
        words.insert(place, flag.name)
    try:
        arguments, _ = parser.parse(words)
        validate(parser.command, arguments)
    except AliceError:
        return None
    return shlex.join([*parser.command.words, *words])


def _example(command: Command) -> str:
    return f"for example: {command.name} {command.example}" if command.example else f"see: {command.name} --help"
