from typing import Annotated

from alice_cli.commands.rss import Expression, Since, Sources, Symbols, rss
from alice_cli.news.finder import Finder, Headlines
from alice_cli.news.query import Query
from gateway.api import READ, Page, about
from gateway.api.sourced import AsOf

Around = Annotated[int, about("How many characters to show on each side of a match in the text.", ge=0, le=2000)]


@rss.command(effect=READ, example='--pattern "rate (cut|hike)" --since 7d')
def grep(
    finder: Finder,
    page: Page,
    pattern: Expression,
    since: Since = None,
    as_of: AsOf = None,
    source: Sources = [],
    symbol: Symbols = [],
    context: Around = 60,
) -> Headlines:
    """Search the titles and the text of the whole archive, newest first."""
    return finder.find(Query(pattern, symbols=tuple(symbol), sources=tuple(source), as_of=as_of), since, page, context)
