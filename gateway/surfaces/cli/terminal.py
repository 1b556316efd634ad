"""A result for a person to read. Text is never taken as markup, and a number is never cut short."""

import io
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table as RichTable
from rich.text import Text

from gateway.api.results import MARKDOWN
from gateway.surfaces.layout import Block, Divider, Facts, Prose, Table
from gateway.surfaces.reading import TIME, Tone, grouped, is_amount, tone

NARROWEST_PROSE = 18

_STYLES: dict[Tone, str] = {
    "good": "green",
    "bad": "red",
    "waiting": "yellow",
    "over": "dim",
    "practice": "cyan",
    "danger": "bold white on red",
    "": "",
}


def draw(blocks: Sequence[Block], width: int, *, colour: bool) -> str:
    page = io.StringIO()
    console = Console(
        file=page,
        width=max(width, 20),
        color_system="standard" if colour else None,
        force_terminal=True,
        markup=False,
        emoji=False,
        highlight=False,
    )
    titled = sum(isinstance(block, Table) for block in blocks) > 1
    for index, block in enumerate(blocks):
        if index:
            console.print()
        match block:
            case Facts(pairs):
                console.print(_facts(pairs))
            case Table():
                if titled:
                    console.print(Text(block.title.replace("_", " ").capitalize(), "bold"))
                for part in _table(block, console.width):
                    console.print(part)
                if omission := block.omission(len(block.rows)):
                    console.print(Text(omission, "dim"))
            case Prose(text, style) if style is MARKDOWN:
                from rich.markdown import Markdown

                console.print(Markdown(text, hyperlinks=False))
            case Prose(text, style):
                console.print(Text(text.rstrip("\n"), "" if style else "italic"), soft_wrap=True)
            case Divider():
                console.print(Rule(style="dim"))
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


def _facts(pairs: Sequence[tuple[str, str]]) -> RichTable:
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(style="dim", overflow="fold")
    grid.add_column(overflow="fold")
    for name, value in pairs:
        grid.add_row(Text(name.replace("_", " ")), _styled(name, value))
    return grid


def _table(table: Table, width: int) -> Sequence[RenderableType]:
    """Only columns of prose may wrap. Where the rest do not fit side by side, each row becomes a list of facts."""
    rows = [[_styled(name, value) for name, value in zip(table.columns, row, strict=True)] for row in table.rows]
    drawn, needed = (
        RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), border_style="dim"),
        0,
    )
    for index, name in enumerate(table.columns):
        texts = [row[index] for row in table.rows if row[index]]
        longest = max((cell_len(row[index].plain) for row in rows), default=0)
        wraps = longest > NARROWEST_PROSE and any(" " in text for text in texts)
        least = max(NARROWEST_PROSE if wraps else longest, *(len(word) for word in name.split("_")))
        needed += least + 2
        numeric = all(is_amount(name, text) for text in texts)
        header = Text(name.replace("_", " "))
        drawn.add_column(
            header, justify="right" if numeric else "left", overflow="fold", width=None if wraps else least
        )
    if needed - 2 > width:
        records = [_facts([pair for pair in zip(table.columns, row, strict=True) if pair[1]]) for row in table.rows]
        return [part for record in records for part in (Text(), record)][1:]
    for row in rows:
        drawn.add_row(*row)
    return [drawn]


def _styled(name: str, value: str) -> Text:
    if name in ("hash", "head"):
        return Text(value, "yellow")
    if time := TIME.fullmatch(value):
        return Text(f"{time[1]} {time[2]}{'Z' if time[3] == '+00:00' else time[3]}")
    return Text(grouped(value) if is_amount(name, value) else value, _STYLES[tone(name, value)])
