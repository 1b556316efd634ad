"""A command's flags, derived from its arguments, and the reading of argv against them.

Typer splits argv into flags and their text. The command's own model then converts and checks the text, as it does
for every other surface.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import typer
from pydantic import BaseModel, ValidationError, field_validator
from pydantic.fields import FieldInfo

from gateway.api.command import ANYONE, Command, kebab
from gateway.api.errors import BadInput, explain
from gateway.api.results import DEFAULT_LIMIT, Page
from gateway.api.values import about


class Options(BaseModel):
    """The flags that every command shares."""

    as_json: Annotated[bool, about("Print one JSON object.", alias="json")] = False
    csv: Annotated[bool, about("Print the table as CSV, whole unless --limit is given.")] = False
    out: Annotated[str | None, about("Write the whole result to a file; .json and .csv choose the format.")] = None
    fields: Annotated[list[str], about("Show only these columns, separated by commas.")] = []
    limit: Annotated[int | None, about(f"How many rows; {DEFAULT_LIMIT} by default.", ge=1, le=10**9)] = None
    offset: Annotated[int, about("How many rows to skip.", ge=0, le=10**9)] = 0
    workspace: Annotated[str | None, about("For the owner: the workspace to apply this to.")] = None
    yes: Annotated[bool, about("Confirm without being asked.")] = False
    secrets_stdin: Annotated[bool, about("Read secrets from standard input, as one JSON object.")] = False
    wants_schema: Annotated[bool, about("Print the JSON schema of arguments and result.", alias="schema")] = False
    help: Annotated[bool, about("Show this help.")] = False

    @field_validator("fields")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        return [name.strip().replace("-", "_") for names in given for name in names.split(",") if name.strip()]

    @field_validator("out")
    @classmethod
    def _is_no_picture(cls, path: str | None) -> str | None:
        if path and path.lower().endswith((".png", ".svg")):
            raise ValueError("it writes text, JSON or CSV; a command that draws takes --image")
        return path

    @classmethod
    def read(cls, given: Mapping[str, Any], spell: Callable[[str], str]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise BadInput(explain(error, spell), code="bad-usage") from None

    @property
    def format(self) -> Literal["json", "csv", "text"]:
        suffix = (self.out or "").lower().rpartition(".")[2]
        if self.as_json or self.csv:
            return "json" if self.as_json else "csv"
        return "json" if suffix == "json" else "csv" if suffix == "csv" else "text"

    @property
    def page(self) -> Page:
        return Page(self.limit or (None if self.out or self.csv else DEFAULT_LIMIT), self.offset)


@dataclass(frozen=True)
class Flag:
    key: str
    field: FieldInfo
    shared: bool

    @property
    def name(self) -> str:
        return spell(self.key)

    @property
    def names(self) -> list[str]:
        return [self.name, *{"help": ["-h"], "yes": ["-y"], "message": ["-m"]}.get(self.key, [])]

    @property
    def is_switch(self) -> bool:
        return self._kind is bool

    @property
    def repeats(self) -> bool:
        return get_origin(self._kind) is list

    @property
    def choices(self) -> list[str]:
        kind = _bare(get_args(self._kind)[0]) if self.repeats else self._kind
        if isinstance(kind, type) and issubclass(kind, Enum):
            return [str(member.value) for member in kind]
        return [str(choice) for choice in get_args(kind)] if get_origin(kind) is Literal else []

    @property
    def _kind(self) -> Any:
        return _bare(self.field.annotation)


class Parser:
    def __init__(self, command: Command) -> None:
        self.command = command
        own = {field.alias or name: field for name, field in command.arguments.model_fields.items()}
        shared = {field.alias or name: field for name, field in Options.model_fields.items()}
        left_out = (set() if command.is_paged else {"limit", "offset"}) | set(own)
        left_out |= set() if command.caller is ANYONE else {"workspace"}
        self.flags = [Flag(key, field, shared=False) for key, field in own.items()]
        self.flags += [Flag(key, field, shared=True) for key, field in shared.items() if key not in left_out]
        self._typer = _typer_command(self.flags)

    def parse(self, argv: Sequence[str]) -> tuple[dict[str, Any], Options]:
        try:
            context = self._typer.make_context(self.command.name, list(argv))
        except typer.TyperException as error:
            raise self._misuse(str(error).rstrip(".").replace("Option '", "").replace("'", "")) from None
        if context.args:
            from gateway.surfaces.cli import hints

            raise hints.for_flags(self, argv, context.args[0])
        own: dict[str, Any] = {}
        shared: dict[str, Any] = {}
        for index, flag in enumerate(self.flags):
            if given := context.params[f"flag{index}"]:
                (shared if flag.shared else own)[flag.key] = True if flag.is_switch else self._value(flag, given)
        try:
            options = Options.read(shared, spell)
        except BadInput as error:
            raise self._misuse(error.message) from None
        if options.as_json and options.csv:
            raise self._misuse("give --json or --csv, not both")
        return own, options

    def _value(self, flag: Flag, given: Sequence[str]) -> str | list[str]:
        if any(value == other.name for value in given for other in self.flags):
            raise self._misuse(f"{flag.name} needs a value")
        if len(given) > 1 and not flag.repeats:
            raise self._misuse(f"{flag.name} is given {len(given)} times")
        choices = {choice.lower(): choice for choice in flag.choices if choice[0].isalpha()}  # 1M is not 1m
        values = [choices.get(value.lower(), value) for value in given]
        return values if flag.repeats else values[0]

    def _misuse(self, message: str) -> BadInput:
        return BadInput(message, f"see: {self.command.name} --help", code="bad-usage")


def spell(key: str) -> str:
    return f"--{kebab(key.partition('.')[0])}"


def _bare(annotation: Any) -> Any:
    """The type under `Annotated[...]` and `| None`."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _bare(next(part for part in get_args(annotation) if part is not NoneType))
    return annotation


def _typer_command(flags: Sequence[Flag]) -> Any:
    def receive(**_: object) -> None: ...

    parameters = []
    for index, flag in enumerate(flags):
        kind, default = (bool, False) if flag.is_switch else (list[str] | None, None)
        option = typer.Option(default, *flag.names)
        parameters.append(
            inspect.Parameter(f"flag{index}", inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind)
        )
    receive.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    receive.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False)
    app.command(add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})(
        receive
    )
    return typer.main.get_command(app)
