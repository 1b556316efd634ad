"""Markdown that agents and strangers wrote. It can hold no HTML or image, and a link shows where it leads."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from gateway.api.values import harmless

LONGEST = 200_000

_LINK = Markup(' <a href="{}" target="_blank" rel="noopener noreferrer nofollow">({})</a>')


class _Reader(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        try:
            address = urlsplit(url)
        except ValueError:
            return False
        return address.scheme in ("http", "https") and bool(address.hostname)


def _open_link(_: object, tokens: Sequence[Token], index: int, __: object, env: dict[str, Any]) -> str:
    env["link"] = tokens[index].attrs["href"]
    return ""


def _close_link(_: object, __: object, ___: int, ____: object, env: dict[str, Any]) -> str:
    """The author's words stay plain, so that none can pass for a control. Only the host's name can be clicked."""
    return str(_LINK.format(env["link"], urlsplit(env["link"]).hostname))


def _image(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return f"[image: {escape(tokens[index].content)}]"


def _open_cell(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """The page's policy forbids the inline style that would align it."""
    cell = tokens[index]
    return f'<{cell.tag} class="amount">' if cell.attrs.get("style") == "text-align:right" else f"<{cell.tag}>"


_READER = _Reader("js-default", {"maxNesting": 20})
_READER.add_render_rule("link_open", _open_link)
_READER.add_render_rule("link_close", _close_link)
_READER.add_render_rule("image", _image)
_READER.add_render_rule("th_open", _open_cell)
_READER.add_render_rule("td_open", _open_cell)


def render_line(text: str) -> Markup:
    return Markup(_READER.renderInline(harmless(text)))


def render(text: str) -> Markup:
    cut = f"\n\n… ({len(text) - LONGEST} more characters)" if len(text) > LONGEST else ""
    return Markup(_READER.render(harmless(text[:LONGEST]) + cut))
