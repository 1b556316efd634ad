from typing import Annotated

from alice_cli.commands.rss import rss
from alice_cli.news.archive import Archive
from alice_cli.news.finder import facts
from alice_cli.news.item import OUTSIDE
from gateway.api import DETAIL, READ, Moment, NotFound, about
from gateway.api.results import QUOTED
from gateway.api.sourced import AsOf, Sourced


class Article(Sourced):
    untrusted: Annotated[bool, DETAIL] = True
    id: str
    title: str
    published: Moment
    date_note: str | None = None
    url: str | None = None
    symbols: list[str] = []
    text: Annotated[str, QUOTED]


@rss.command(effect=READ, example="--id 1042")
def read(archive: Archive, id: Annotated[int, about("As a search gave it.", ge=0)], as_of: AsOf = None) -> Article:
    """Show one item in full."""
    item = archive.get(id)
    if not item or (as_of and item.known > as_of):
        when = f" as of {as_of.isoformat(timespec='seconds')}" if as_of else ""
        raise NotFound(f"no news item {id}{when}", "find one with: alice rss grep --pattern …")
    return Article(**facts(item), as_of=item.known, text=item.text, note=OUTSIDE)
