"""Form fields from the models of commands and settings, and a posted form back into a command's arguments."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel

from gateway.api import BadInput
from gateway.api.schemas import plain_schema

Kind = Literal["text", "choice", "switch", "lines", "json", "prose"]

_schema_of = cache(plain_schema)


@dataclass(frozen=True)
class Field:
    key: str
    kind: Kind
    help: str = ""
    value: Any = None
    choices: tuple[str, ...] = ()
    required: bool = False
    usual: str = ""  # a setting's default, as JSON
    placeholder: str = ""


def argument_fields(
    model: type[BaseModel],
    values: Mapping[str, Any],
    choices: Mapping[str, Sequence[str]],
    required: Sequence[str],
    prose: Sequence[str],
) -> Iterator[Field]:
    schema = _schema_of(model)
    for key, inner in schema["properties"].items():
        narrowed = {**inner, "enum": choices[key]} if key in choices else inner
        field = _field(key, narrowed, values.get(key), required=key in (*schema.get("required", ()), *required))
        yield replace(field, kind="prose") if key in prose else field


def setting_fields(name: str, model: type[BaseModel], values: Mapping[str, Any]) -> list[Field]:
    """One for each key that `alice config set` takes, holding the value in force. What may be unset is set whole."""

    def walk(key: str, schema: Mapping[str, Any], value: Any, usual: Any) -> Iterator[Field]:
        if "properties" in schema and usual:
            for part, inner in schema["properties"].items():
                if part != "version":
                    yield from walk(f"{key}.{part}", inner, value[part], usual[part])
        else:
            field = _field(key, schema, value)
            shape = json.dumps(dict.fromkeys(schema.get("properties", ["name"]), "…"), ensure_ascii=False)
            placeholder = shape if field.kind == "json" else "" if usual is None else str(usual)
            choices = ("", *field.choices) if value and usual is None else field.choices
            yield replace(field, usual=json.dumps(usual), placeholder=placeholder, choices=choices)

    return list(walk(name, _schema_of(model), values, model().model_dump(mode="json")))


def _field(key: str, schema: Mapping[str, Any], value: Any, *, required: bool = False) -> Field:
    kind: Kind
    match schema.get("type"):
        case "boolean":
            kind = "switch"
        case "array" if schema["items"].get("type") == "string":
            kind, value = "lines", "\n".join(value or ())
        case "array" | "object":
            kind, value = "json", json.dumps(value, indent=2, ensure_ascii=False) if value else ""
        case _:
            kind = "choice" if "enum" in schema else "text"
    return Field(key, kind, schema.get("description", ""), value, tuple(schema.get("enum", ())), required)


def read_form(body: bytes) -> tuple[dict[str, Any], dict[str, str]]:
    """Arguments and secrets. A field is named `key`, or `key:how` to say how its text is to be read.

    With `:setting`, the value is passed on as JSON, so that a setting's text is never taken for anything else. An empty
    field is left out, unless it is `:prose` or a setting's list, and so an earlier field with its key stands.
    """
    arguments: dict[str, Any] = {}
    secrets: dict[str, str] = {}
    for name, text in posted(body).items():
        key, *how = name.split(":")
        value: Any = text.replace("\r\n", "\n").strip()
        if "lines" in how:
            value = [line.strip() for line in text.splitlines() if line.strip()]
        if "secret" in how:
            secrets |= {key: text} if text else {}
        elif "setting" in how and value != "":
            arguments[key] = value if {"json", "switch"}.intersection(how) else json.dumps(value)
        elif value or "prose" in how:
            arguments[key] = value
    return arguments, secrets


def posted(body: bytes) -> dict[str, str]:
    """Of two fields with one name the last counts, which is how a ticked box beats the hidden "false" before it."""
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=200))
    except ValueError as error:
        raise BadInput(f"the form cannot be read: {error}") from None
