"""Form fields from the models of commands and settings, and a posted form back into a command's arguments."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel

from gateway.api import BadInput
from gateway.api.schemas import plain_schema

Kind = Literal["text", "choice", "switch", "lines", "json"]

_schema_of = cache(plain_schema)


@dataclass(frozen=True)
class Field:
    key: str
    kind: Kind
    help: str = ""
    value: Any = None
    choices: tuple[str, ...] = ()
    required: bool = False


def argument_fields(
    model: type[BaseModel], values: Mapping[str, Any], choices: Mapping[str, Sequence[str]]
) -> Iterator[Field]:
    schema = _schema_of(model)
    for key, inner in schema["properties"].items():
        narrowed = {**inner, "enum": choices[key]} if key in choices else inner
        yield _field(key, narrowed, values.get(key), required=key in schema.get("required", ()))


def setting_fields(name: str, model: type[BaseModel], values: Mapping[str, Any]) -> list[Field]:
    """One for each key that `alice config set` takes, holding the value in force."""

    def walk(key: str, schema: Mapping[str, Any], value: Any) -> Iterator[Field]:
        if "properties" in schema and isinstance(value, dict):
            for part, inner in schema["properties"].items():
                if part != "version":
                    yield from walk(f"{key}.{part}", inner, value.get(part))
        else:
            yield _field(key, schema, value)

    return list(walk(name, _schema_of(model), values))


def _field(key: str, schema: Mapping[str, Any], value: Any, *, required: bool = False) -> Field:
    kind: Kind
    match schema.get("type"):
        case "boolean":
            kind = "switch"
        case "array" if schema["items"].get("type") == "string":
            kind, value = "lines", "\n".join(value or ())
        case "array" | "object":
            kind, value = "json", json.dumps(value, indent=2, ensure_ascii=False)
        case _:
            kind = "choice" if "enum" in schema else "text"
    return Field(key, kind, schema.get("description", ""), value, tuple(schema.get("enum", ())), required)


def read_form(body: bytes) -> tuple[dict[str, Any], dict[str, str]]:
    """Arguments and secrets. A field is named `key`, or `key:how` to say how its text is to be read.

    With `:setting`, the value is passed on as JSON, so that a setting's text is never taken for anything else.
    """
    arguments: dict[str, Any] = {}
    secrets: dict[str, str] = {}
    for name, text in posted(body).items():
        key, *how = name.split(":")
        value: Any = text.replace("\r\n", "\n")
        if "lines" in how:
            value = [line.strip() for line in text.splitlines() if line.strip()]
        if "secret" in how:
            secrets |= {key: text} if text else {}
        elif "setting" in how and not {"json", "switch"}.intersection(how):
            arguments[key] = json.dumps(None if value == "" else value)
        elif value:
            arguments[key] = value
    return arguments, secrets


def posted(body: bytes) -> dict[str, str]:
    """Of two fields with one name the last counts, which is how a ticked box beats the hidden "false" before it."""
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=200))
    except ValueError as error:
        raise BadInput(f"the form cannot be read: {error}") from None
