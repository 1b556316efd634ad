import re
from typing import Annotated

from pydantic import AfterValidator

from alice_workspace.tracking import Register, Type
from alice_workspace.tracking.links import Links
from gateway.api import ANYONE, READ, WRITE, Call, Group, Listing, Moment, Page, Result, Row, about

track = Group("The assets, topics and theses that the desk follows. Notes link to one as [[name]].", default="search")


def _linkable(typed: str) -> str:
    name = " ".join(typed.strip().removeprefix("[[").removesuffix("]]").split())
    if not name or not name.isprintable() or re.search(r"[\[\]|#\\`]", name):
        raise ValueError("a name is a few words, without [ ] | # \\ or `, which a link could not hold")
    return name


Name = Annotated[str, about("Letter case and spacing make no difference.", max_length=120), AfterValidator(_linkable)]


class TrackedLine(Row):
    name: str
    type: Type
    author: str
    workspace: Annotated[str, about("The id of the author's workspace, which `peer` takes.")]
    at: Moment
    description: str


class TrackedView(TrackedLine, Result):
    pass


class Found(Listing):
    tracked: list[TrackedLine]


class LinkLine(Row):
    workspace: str
    path: str
    line: int
    text: str


class Linked(TrackedLine, Listing):
    backlinks: list[LinkLine]


@track.command(effect=WRITE, caller=ANYONE, example='--name "NVDA supply chain" --type thesis')
def add(
    call: Call,
    register: Register,
    name: Name,
    type: Annotated[Type | None, about("By default, a topic.")] = None,
    description: Annotated[str | None, about("What it is, or what would prove it wrong.", max_length=4000)] = None,
) -> TrackedView:
    """Track a name, or change one of your own."""
    tracked, changed = register.add(call, name, type, description)
    note = f"{'Tracked' if changed else 'It is tracked already'}. Link to it in any note as [[{tracked.name}]]."
    return TrackedView(**dict(tracked), note=note)


@track.command(effect=READ, example="--query nvda")
def search(
    register: Register,
    page: Page,
    query: Annotated[str, about("Words that the name or description has; by default, all.", max_length=200)] = "",
    type: Annotated[Type | None, about("Only this type.")] = None,
) -> Found:
    """Find what any workspace tracks."""
    found, total = register.search(query, type, page)
    return Found(tracked=[TrackedLine(**dict(each)) for each in found], total=total)


@track.command(effect=READ, example='--name "NVDA supply chain"')
def show(register: Register, links: Links, page: Page, name: Name) -> Linked:
    """Show a tracked name, and the notes and issues in every workspace that link to it."""
    tracked = register.get(name)
    found, unread = links.to(name)
    lines = [
        LinkLine(workspace=workspace.id, path=path, line=line, text=text)
        for workspace, path, line, text in page.of(found)
    ]
    note = f"Not searched: {'; '.join(unread[:10])}." if unread else None
    return Linked(**dict(tracked), backlinks=lines, total=len(found), note=note)


@track.command(effect=WRITE, caller=ANYONE, example='--name "NVDA supply chain"')
def remove(call: Call, register: Register, name: Name) -> TrackedView:
    """Stop tracking one of your own names. The notes that link to it stay."""
    return TrackedView(**dict(register.remove(call, name)), note="It is no longer tracked.")
