import base64
import re
from pathlib import PurePath
from typing import Annotated, Literal

from alice_cli.commands.rss import rss
from alice_cli.news.archive import Archive
from alice_cli.news.collector import LANE
from alice_cli.news.feeds import Feeds
from alice_cli.news.item import Story
from alice_cli.news.reading import export, opml
from gateway.api import WRITE, BadInput, Call, Result, Text, about
from gateway.fetching.workers import Worker
from gateway.formats.text import decoded

MAX_EXPORT_MB, MAX_XML_MB = 100, 20


class Imported(Result):
    kind: Literal["feed", "opml", "jsonl"]
    found: Annotated[int, about("Items in the file or, for OPML, feeds.")]
    added: int


@rss.command(effect=WRITE, example="--file subscriptions.opml")
def import_(
    call: Call,
    archive: Archive,
    feeds: Feeds,
    worker: Worker,
    file: Annotated[Text, about("A saved RSS or Atom feed, an OPML list of feeds, or items as JSONL.")],
    source: Annotated[Text | None, about("The source of its items. By default, the one that the file gives.")] = None,
) -> Imported:
    """Take in a file of news, or a list of feeds. A file with a fault changes nothing."""
    content, name = call.read_file(file, MAX_EXPORT_MB << 20), PurePath(file)
    call.channel.progress(f"reading {name.name}")
    text = decoded(content)
    start = text[:4096].lstrip().lower()
    if start.startswith(("{", "[")):
        found = sum(1 for _ in export.stories(text, name, source))
        return _told("jsonl", found, len(archive.add(export.stories(text, name, source))))
    if len(content) > MAX_XML_MB << 20:
        raise BadInput(f"{name.name} is over the limit of {MAX_XML_MB} MB for a feed", "split it into smaller files")
    if "<opml" in start:
        listed = opml.feeds(text, name.name)
        return _told("opml", len(listed), len(feeds.add(listed, rename=True)))
    if not start:
        raise BadInput(f"{name.name} is empty", "export it again")
    if not re.search("^<|<(rss|feed|rdf)", start):
        cause = "does not start with < or {, as a feed, OPML or JSONL would"
        raise BadInput(f"{name.name} {cause}", "remove anything that stands above its first record")
    asked = {"encoded": base64.b64encode(content).decode(), "name": name.name, "source": source}
    stories = worker.run(LANE, "alice_cli.news.reading.feed:read_file", asked)
    return _told("feed", len(stories), len(archive.add(map(Story.model_validate, stories))))


def _told(kind: Literal["feed", "opml", "jsonl"], found: int, added: int) -> Imported:
    others = "followed already" if kind == "opml" else "in the archive already, or older than news.keep"
    return Imported(kind=kind, found=found, added=added, note=f"The others were {others}." if added < found else None)
