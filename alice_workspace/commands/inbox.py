from pathlib import PurePath
from typing import Annotated, Self

from alice_workspace.inbox import Document, Inbox, InboxEntry, Kind
from alice_workspace.inbox.arrivals import Arrivals
from alice_workspace.workspaces.folder import as_text
from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api import (
    ANYONE,
    DETAIL,
    MARKDOWN,
    READ,
    TIMELESS,
    VERBATIM,
    WRITE,
    BadInput,
    Call,
    Group,
    Listing,
    Moment,
    NotFound,
    Page,
    Result,
    Row,
    about,
    did_you_mean,
)

inbox = Group("Reports and notes for the owner, with approval requests, fills and failures.", default="read")

MAX_DOCUMENTS = 20
MAX_DOCUMENT_BYTES = 20 << 20
MAX_COMMENTS = 50_000

EntryId = Annotated[int, about("The entry's id.", ge=1, le=10**12)]


class Stamped(Row):
    id: str
    at: Moment
    kind: Kind
    author: str
    workspace: Annotated[str | None, about("The id of the author's workspace, which `peer` takes.")]
    issue: str | None
    run: Annotated[str | None, DETAIL]
    hash: Annotated[str | None, about("The commit that it tells of."), DETAIL]

    @classmethod
    def of(cls, entry: InboxEntry, **more: object) -> Self:
        return cls.model_validate({**dict(entry), "id": str(entry.id), "hash": entry.hash, **more})


class EntryLine(Stamped):
    unread: bool
    summary: str
    comments: Annotated[str, DETAIL]
    documents: list[str]


class Entries(Listing):
    entries: list[EntryLine]
    unread: int


class Pushed(Stamped, Result):
    documents: list[str]


class Copy(Result):
    name: str
    bytes: int
    markdown: Annotated[str | None, MARKDOWN] = None
    text: Annotated[str | None, VERBATIM] = None


class Opened(Stamped, Result):
    comments: Annotated[str, MARKDOWN]
    documents: list[Copy]


class Marked(Result):
    changed: int
    unread: int


@inbox.command(
    effect=WRITE, caller=ANYONE, example='--doc notes/dax.md --comments "The DAX closed at a high"', time=TIMELESS
)
def push(
    call: Call,
    entries: Inbox,
    tickets: RunTickets,
    doc: Annotated[list[str], about("A file, of which a copy is kept.", max_length=MAX_DOCUMENTS)] = [],
    comments: Annotated[str, about("Markdown. Its first line is the summary.", max_length=MAX_COMMENTS)] = "",
) -> Pushed:
    """Give the owner a report or a note."""
    if not doc and not comments.strip():
        raise BadInput("there is nothing to push", "give --doc PATH, --comments TEXT or both")
    entries.check_rate(call.author)
    documents = {_name(path, doc): call.read_file(path, MAX_DOCUMENT_BYTES) for path in doc}
    stamp = tickets.of(call)
    entry = entries.post(
        comments.strip(),
        kind="report" if doc else "note",
        workspace=call.workspace,
        author=call.author,
        issue=stamp.issue,
        run=stamp.run,
        documents=documents,
    )
    return Pushed.of(entry, documents=list(documents))


@inbox.command(effect=READ, example="--unread")
def read(
    entries: Inbox,
    arrivals: Arrivals,
    page: Page,
    unread: Annotated[bool, about("Only what the owner has not opened.")] = False,
    kind: Annotated[Kind | None, about("Only this kind.")] = None,
    author: Annotated[str | None, about("Only from the workspace of this name.")] = None,
) -> Entries:
    """List the entries, newest first. `inbox show` opens one."""
    arrivals.catch_up()
    found, total = entries.newest(page, unread=unread, kind=kind, author=author)
    lines = [
        EntryLine.of(entry, unread=is_unread, summary=entry.summary, documents=[each.name for each in entry.documents])
        for entry, is_unread in found
    ]
    return Entries(entries=lines, total=total, unread=entries.unread)


@inbox.command(effect=READ, example="--id 12")
def show(call: Call, entries: Inbox, id: EntryId) -> Opened:
    """Open an entry, with its documents as they were when pushed. For the owner, this marks it read."""
    entry = entries.get(id)
    copies = [_copy(entry, each, entries.content(each)) for each in entry.documents]
    if call.caller.is_owner:
        entries.mark([id])
    return Opened.of(entry, documents=copies)


@inbox.command(effect=WRITE, caller=ANYONE, example="--id 12 --doc chart.png --file chart.png")
def save(
    call: Call,
    entries: Inbox,
    id: EntryId,
    file: Annotated[str, about("Where to write it.")],
    doc: Annotated[str | None, about("Which document, if the entry has several.")] = None,
) -> Copy:
    """Write an entry's document to a file, byte for byte."""
    named = {each.name: each for each in entries.get(id).documents}
    wanted = doc or (next(iter(named)) if len(named) == 1 else "")
    if wanted not in named:
        near = f' "{doc}"{did_you_mean(doc, named)}' if doc else " that stands alone"
        raise NotFound(f"entry {id} has no document{near}", f"it has: {', '.join(named) or 'none'}")
    call.write_file(file, entries.content(named[wanted]))
    return Copy(name=wanted, bytes=named[wanted].size, note=f"Wrote {file}.")


@inbox.command(effect=WRITE, example="--all")
def mark(
    entries: Inbox,
    arrivals: Arrivals,
    id: Annotated[list[EntryId], about("An entry.")] = [],
    all: Annotated[bool, about("Every entry.")] = False,
    unread: Annotated[bool, about("Mark as unread.")] = False,
) -> Marked:
    """Mark entries as read."""
    if bool(id) == all:
        raise BadInput("give either --id or --all", "for example: alice-workspace inbox mark --all")
    arrivals.catch_up()
    changed = entries.mark(None if all else [entries.get(each).id for each in id], unread=unread)
    return Marked(changed=changed, unread=entries.unread)


def _name(path: str, among: list[str]) -> str:
    """The file's own name, unless another in this push has it too."""
    name = PurePath(path).name
    return name if sum(PurePath(other).name == name for other in set(among)) == 1 else path


def _copy(entry: InboxEntry, document: Document, content: bytes) -> Copy:
    copy, text = Copy(name=document.name, bytes=document.size), as_text(content)
    if text is None:
        return copy.but(note=f"It is not text. To get it: alice-workspace inbox save --id {entry.id} --file FILE")
    return copy.but(markdown=text) if document.name.lower().endswith((".md", ".markdown")) else copy.but(text=text)
