"""The flags that trading commands share, so that each idea is spelled one way."""

from datetime import date, timedelta
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.ledger.periods import Span
from gateway.api import Positive, Text, about
from gateway.api.since import Day, DayOrSpan, counted_back
from traderhub.market.money import Currency

AccountName = Annotated[str, about("The account's id.")]
AccountFilter = Annotated[str | None, about("Only this account.")]
WhichAccount = Annotated[str | None, about("The account's id, where more than one could be meant.")]
AliceId = Annotated[str, about("ACCOUNT:SYMBOL, such as sim:AAPL.", max_length=200)]
Hash = Annotated[str, about("The commit's 8 characters, or its full digest.")]
OrderId = Annotated[str, about("As `order list` shows it.")]
SymbolFilter = Annotated[str | None, about("Only this symbol.")]
CommitNow = Annotated[Text | None, about("Commit this at once, with this message, apart from whatever is staged.")]
LimitPrice = Annotated[Positive | None, about("The worst price to accept.")]
StopPrice = Annotated[Positive | None, about("Wait until the market reaches this.")]
AuthorFilter = Annotated[str | None, about('Only this workspace, or "owner".')]
Since = Annotated[
    DayOrSpan | None,
    about("From this day in the account's time zone, or a span such as 7d back from --until or the account's today."),
]
Until = Annotated[Day | None, about("To the end of this day.")]
BaseCurrency = Annotated[
    Currency | None,
    about("Convert to this at each day's rate; by default `portfolio.currency`, or else the accounts' own."),
]
Benchmark = Annotated[str | None, about("The symbol to measure against; `portfolio.benchmark` by default.")]
Fractional = Annotated[bool, about("Allow fractions of a share, where the venue does.")]


def narrowed(registry: AccountRegistry, account: str | None, symbol: str | None) -> tuple[str | None, str | None]:
    """--account and --symbol, where the symbol may have been typed as ACCOUNT:SYMBOL."""
    prefix, _, rest = (symbol or "").strip().partition(":")
    if rest and prefix.lower() in (one.id for one in registry.accounts()):
        return prefix, rest
    return account, symbol and symbol.strip()


def span_of(registry: AccountRegistry, account: str | None, since: date | timedelta | None, until: date | None) -> Span:
    """--since and --until. A replay that is named has its own today."""
    if isinstance(since, timedelta):
        today = registry.account(account).today() if account else registry.today()
        since = counted_back(since, until or today)
    return Span(since, until)
