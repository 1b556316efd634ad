"""A model's JSON schema with only what a form or a tool listing needs: no references, titles or formats."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "enum", "description", "default", "required")


def plain_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return _plain(schema, schema.get("$defs", {}))


def _plain(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        schema = {**definitions[schema["$ref"].rpartition("/")[2]], **schema}
    options = [option for option in schema.get("anyOf", []) if option != {"type": "null"}]
    plain = _plain(options[0], definitions) if options else {}
    plain |= {key: schema[key] for key in _KEPT if schema.get(key)}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {name: _plain(inner, definitions) for name, inner in schema["properties"].items()}
    return plain
