import re

from alice_cli.commands.rss import Expression, Since, Sources, Symbols, rss
from alice_cli.news.finder import Finder, Headlines
from alice_cli.news.query import Query
from gateway.api import READ, Page
from gateway.api.sourced import AsOf


@rss.command(effect=READ, example="--pattern tariff --source ecb")
def glob(
    finder: Finder,
    page: Page,
    pattern: Expression = "",
    since: Since = None,
    as_of: AsOf = None,
    source: Sources = [],
    symbol: Symbols = [],
) -> Headlines:
    """Search the titles of the whole archive, newest first. With no pattern, list the latest.

    A pattern that starts with *, as no regular expression can, is read as a wildcard: *rate*cut*.
    """
    if pattern.startswith("*"):
        pattern = ".*".join(re.escape(part).replace(r"\?", ".") for part in pattern.strip("*").split("*"))
    query = Query(pattern, titles_only=True, symbols=tuple(symbol), sources=tuple(source), as_of=as_of)
    return finder.find(query, since, page)
