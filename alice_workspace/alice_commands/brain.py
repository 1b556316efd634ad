from typing import Annotated

from alice_workspace.workspaces.brain import Brains, Part
from alice_workspace.workspaces.folder import as_text
from gateway.api import (
    ANYONE,
    DETAIL,
    MARKDOWN,
    READ,
    TIMELESS,
    WRITE,
    BadInput,
    Call,
    Group,
    Listing,
    Moment,
    Page,
    Result,
    Row,
    about,
    form,
)

brain = Group("A workspace's working memory and sentiment. Every run starts with them.", default="show", time=TIMELESS)

MAX_FILE_BYTES = 1 << 20
MESSAGE_LENGTH = 100


class BrainView(Result):
    workspace: str
    sentiment: str | None = None
    reason: str | None = None
    sentiment_age: str | None = None
    sentiment_at: Annotated[Moment | None, DETAIL] = None
    memory_age: str | None = None
    memory_at: Annotated[Moment | None, DETAIL] = None
    folder: Annotated[str, DETAIL]
    memory: Annotated[str | None, MARKDOWN] = None


class CommitLine(Row):
    hash: str
    at: Moment
    author: str
    part: Part
    message: str


class Committed(CommitLine, Result):
    pass


class Commits(Listing):
    commits: list[CommitLine]


@brain.command(effect=READ)
def show(
    call: Call, brains: Brains, hash: Annotated[str | None, about("Show what this commit wrote instead.")] = None
) -> BrainView:
    """Show the memory and the sentiment, each with its age."""
    own = brains.of(workspace := call.workspace)
    heads = {commit.part: commit for commit in [own.find(hash)]} if hash else own.heads()
    view = BrainView(workspace=workspace.name, folder=str(own.folder))
    if head := heads.get("memory"):
        view = view.but(memory=head.text, memory_at=head.at, memory_age=own.age(head))
    if head := heads.get("sentiment"):
        word, _, reason = head.text.partition("\n")
        view = view.but(sentiment=word, reason=reason.strip(), sentiment_at=head.at, sentiment_age=own.age(head))
    return view if heads else view.but(note='Nothing is remembered yet. Begin with: alice brain remember --text "…"')


@brain.command(effect=WRITE, caller=ANYONE, example='--append --text "Waiting for CPI on Wednesday"')
def remember(
    call: Call,
    brains: Brains,
    text: Annotated[str | None, about("Markdown: what the next run needs to know. Empty forgets all.")] = None,
    file: Annotated[str | None, about("Take the text from this file.")] = None,
    append: Annotated[bool, about("Add to the memory, which is otherwise replaced.")] = False,
    message: Annotated[str, about("For the log; by default, the text's first line.", max_length=400)] = "",
) -> Committed:
    """Write the working memory. The log keeps what it was before."""
    if (text is None) == (file is None):
        raise BadInput("give either --text or --file", 'for example: alice brain remember --text "Flat until CPI"')
    new = text if file is None else as_text(call.read_file(file, MAX_FILE_BYTES))
    if new is None:
        raise BadInput(f"{file} is not UTF-8 text", "save it as UTF-8")
    message = message or new.strip().partition("\n")[0][:MESSAGE_LENGTH] or "Forget all"
    commit = brains.of(call.workspace).commit(
        "memory", lambda old: f"{old}\n{new}" if append else new, author=call.author, message=message
    )
    return Committed(**dict(commit))


@brain.command(effect=WRITE, caller=ANYONE, example='--sentiment cautious --reason "Breadth is narrowing"')
def feel(
    call: Call,
    brains: Brains,
    sentiment: Annotated[
        str, about("A word or two, such as cautious or confident.", pattern=form(r"^\w[\w -]{0,39}$", "a word or two"))
    ],
    reason: Annotated[str, about("Why.", pattern=form(r"\S", "something"), max_length=1000)],
) -> Committed:
    """Change the sentiment, and say why."""
    commit = brains.of(call.workspace).commit(
        "sentiment", lambda _: f"{sentiment}\n\n{reason}", author=call.author, message=f"{sentiment}: {reason}"
    )
    return Committed(**dict(commit))


@brain.command(effect=READ, example="--limit 10")
def log(call: Call, brains: Brains, page: Page) -> Commits:
    """List the changes, newest first."""
    commits, total = brains.of(call.workspace).log(page)
    return Commits(commits=[CommitLine(**dict(commit)) for commit in commits], total=total)
