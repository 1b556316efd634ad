"""A scrap of HTML as the words that a reader would see."""

import html
import re

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_BREAK = re.compile(r"</?(?:p|br|div|li|tr|h[1-6]|blockquote|pre)\b[^<>]*>", re.IGNORECASE)
_CELL = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def plain_text(markup: str) -> str:
    """The result is only ever shown as text, so a tag that slips through does no harm."""
    flowing = " ".join(_HIDDEN.sub("", markup).split())
    return html.unescape(_TAG.sub("", _CELL.sub(" ", _BREAK.sub("\n", flowing)))).strip()
