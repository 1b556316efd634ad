"""A command is declared once. Flags, help, completion, schemas and every surface derive from the declaration."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from gateway.api.call import Call
from gateway.api.results import Listing, Page, Result
from gateway.api.services import is_service

Function = Callable[..., Result]
F = TypeVar("F", bound=Function)


class Audience(StrEnum):
    OWNER = "owner"
    ANYONE = "anyone"


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"
    EXECUTE = "execute"  # can reach a broker or start a program


class Time(StrEnum):
    """How a command stands to the market's time, which for a workspace in a replay is in the past."""

    FOLLOWS = "follows"  # as any command with `as_of` does
    TIMELESS = "timeless"
    PRESENT = "present"  # it is refused in the past, and so is a new command until it says otherwise


FOLLOWS, TIMELESS, PRESENT = Time.FOLLOWS, Time.TIMELESS, Time.PRESENT
OWNER, ANYONE = Audience.OWNER, Audience.ANYONE
READ, WRITE, EXECUTE = Effect.READ, Effect.WRITE, Effect.EXECUTE


@dataclass
class Command:
    """A typed function whose parameters are its flags, but for a `Call`, a `Page` and any `Service`.

    Its docstring is its help. `example` is the flags of one realistic call. A `local` command runs in the client's
    process, and an `anywhere` command runs there if no gateway is up.
    """

    function: Function
    effect: Effect
    caller: Audience
    example: str
    local: bool = False
    anywhere: bool = False
    declared_time: Time | None = None
    words: tuple[str, ...] = ()  # binary, group and verb; set when the registry loads it

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def time(self) -> Time:
        return self.declared_time or (FOLLOWS if "as_of" in self.arguments.model_fields else PRESENT)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def supplied(self) -> dict[str, type]:
        """The parameters that the gateway fills in."""
        hints = self._hints.items()
        return {name: hint for name, hint in hints if name != "return" and (hint in (Call, Page) or is_service(hint))}

    @cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (self._hints[name], ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(self.function).parameters.items()
            if name not in self.supplied
        }
        config = ConfigDict(extra="forbid", alias_generator=lambda name: name.rstrip("_"))
        return create_model("Arguments", __config__=config, **fields)

    @property
    def result(self) -> type[Result]:
        result: type[Result] = self._hints["return"]
        return result

    @property
    def is_paged(self) -> bool:
        return issubclass(self.result, Listing)

    def schema(self) -> dict[str, Any]:
        return {
            "command": self.name,
            "description": self.description,
            "caller": self.caller,
            "effect": self.effect,
            "time": self.time,
            "arguments": self.arguments.model_json_schema(),
            "result": self.result.model_json_schema(mode="serialization"),
        }


def command(
    *,
    effect: Effect,
    caller: Audience | None = None,
    example: str = "",
    local: bool = False,
    anywhere: bool = False,
    time: Time | None = None,
) -> Callable[[Function], Command]:
    """Declare a command that stands alone, such as `alice doctor`. One that writes is the owner's unless marked."""
    audience = caller or (ANYONE if effect is READ else OWNER)
    return lambda function: Command(function, effect, audience, example, local, anywhere, time)


@dataclass
class Group:
    """The verbs under one word, such as `order`. `default` is the verb that the bare word stands for."""

    summary: str
    default: str | None = None
    time: Time | None = None  # of the verbs that do not say
    commands: dict[str, Command] = field(default_factory=dict)

    def command(
        self,
        *,
        effect: Effect,
        caller: Audience | None = None,
        example: str = "",
        anywhere: bool = False,
        time: Time | None = None,
    ) -> Callable[[F], F]:
        """Declare a verb, named after its function: `what_if` is `what-if`, and `list_` is `list`."""

        def declare(function: F) -> F:
            declared = command(
                effect=effect, caller=caller, example=example, anywhere=anywhere, time=time or self.time
            )(function)
            self.commands[kebab(function.__name__)] = declared
            return function

        return declare


def kebab(name: str) -> str:
    return name.rstrip("_").replace("_", "-")
