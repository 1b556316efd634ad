"""The templates, and what they may use."""

from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from gateway.api import Service
from gateway.api.values import harmless
from gateway.storage.config import Config
from gateway.surfaces import layout, reading
from gateway.surfaces.web import forms, markdown

_TEMPLATES = Path(__file__).with_name("templates")

VIEWS = frozenset(path.stem for path in _TEMPLATES.glob("views/*.html"))


class Pages(Service):
    def __init__(self, config: Config) -> None:
        self._config = config
        self._jinja = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_TEMPLATES),
            autoescape=True,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
            finalize=_shown,
        )
        self._jinja.filters |= {"markdown": markdown.render, "markdown_line": markdown.render_line}
        self._jinja.filters |= {"text": layout.cell, "grouped": reading.grouped}
        self._jinja.tests |= {"time": reading.TIME.fullmatch}
        self._jinja.globals |= {
            "lay_out": layout.lay_out,
            "block_kind": lambda block: type(block).__name__,
            "is_amount": reading.is_amount,
            "tone": reading.tone,
            "argument_fields": forms.argument_fields,
            "setting_fields": self._setting_fields,
            "sections": lambda: [section.name for section in config.sections()],
        }

    def render(self, template: str, **values: Any) -> str:
        return self._jinja.get_template(f"{template}.html").render(values)

    def _setting_fields(self, name: str, values: dict[str, Any]) -> list[forms.Field]:
        return forms.setting_fields(name, self._config.section(name), values)


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return harmless(value)
    return "" if value is None else value
