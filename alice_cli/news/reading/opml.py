"""OPML, in which feed readers export their subscriptions."""

import re
from xml.etree import ElementTree

from alice_cli.web.addresses import web_url
from gateway.api.errors import AliceError, BadInput

_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


def feeds(text: str, name: str) -> list[tuple[str | None, str]]:
    """The title and the address of each feed, in whatever folder."""
    try:
        if "<!ENTITY" in text:
            raise BadInput(f"{name} defines entities, which OPML has no use for", "export it again")
        root = ElementTree.fromstring(_BARE_AMPERSAND.sub("&amp;", text.strip()))
    except ElementTree.ParseError as error:
        raise BadInput(f"{name} is not valid OPML: {error}", "mend it, or export it again") from None
    outlines = ({key.lower(): value.strip() for key, value in element.items()} for element in root.iter())
    listed = [_feed(outline, name) for outline in outlines if outline.get("xmlurl")]
    if not listed:
        raise BadInput(f"{name} lists no feed: no outline has an xmlUrl", "export it again")
    return listed


def _feed(outline: dict[str, str], name: str) -> tuple[str | None, str]:
    title = outline.get("title") or outline.get("text")
    try:
        return title, web_url(outline["xmlurl"])
    except AliceError as error:
        raise BadInput(f'{name}, feed "{title or "?"}": {error.message}', "mend or remove that line") from None
