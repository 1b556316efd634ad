from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, AliceId
from alice_uta.core.prices import Mode
from alice_uta.views.base import AccountResult, AccountsListing, framing, riskiest
from gateway.api import DETAIL, FOLLOWS, READ, Group, Moment, Number, Row, about
from traderhub.market.instruments import AssetClass, TimeInForce

contract = Group("What an account can trade, and at what price.", time=FOLLOWS)


class Match(Row):
    alice_id: str
    mode: Mode
    name: str | None
    asset_class: AssetClass
    currency: str


class Matches(AccountsListing):
    contracts: list[Match]


class Details(AccountResult):
    alice_id: str
    name: str | None
    asset_class: AssetClass
    currency: str
    multiplier: Number
    qty_step: Number
    price_step: Number | None
    min_qty: Number | None
    min_value: Number | None
    default_tif: TimeInForce
    order_types: tuple[str, ...]
    tifs: tuple[str, ...]
    also_takes: tuple[str, ...]


class QuoteLine(Row):
    alice_id: str
    mode: Annotated[Mode, DETAIL]
    price: Number
    bid: Number | None
    ask: Number | None
    currency: str
    source: str
    as_of: Moment
    stale: bool
    market_open: bool


class Quotes(AccountsListing):
    quotes: list[QuoteLine]


@contract.command(effect=READ, example="--query acme")
def search(
    registry: AccountRegistry,
    query: Annotated[str, about("Part of a symbol or a name.", max_length=200)],
    account: AccountFilter = None,
) -> Matches:
    """Find instruments on the accounts, with the id that orders take."""
    survey = registry.survey(account, lambda one: one.broker.search(query), unused_too=True)
    rows = [
        Match.model_validate({**dict(found), "alice_id": one.alice_id(found.symbol), "mode": one.mode})
        for one, instruments in survey.answers
        for found in instruments
    ]
    return Matches(contracts=rows, **framing(survey, rows))


@contract.command(effect=READ, example="--alice-id sim:ACMECO")
def details(registry: AccountRegistry, alice_id: AliceId) -> Details:
    """Show an instrument's steps and minimums, and the kinds of order that its venue takes."""
    account, symbol = registry.split(alice_id)
    instrument = account.broker.instrument(symbol)
    abilities = account.broker.abilities(instrument)
    takes = {
        "order_types": sorted(abilities.types),
        "tifs": sorted(abilities.tifs),
        "also_takes": [name.replace("_", "-") for name, able in abilities if able is True],
    }
    return Details.model_validate(
        {
            **dict(instrument),
            **takes,
            "account": account.id,
            "mode": account.mode,
            "alice_id": account.alice_id(instrument.symbol),
        }
    )


@contract.command(effect=READ, example="--alice-id sim:ACMECO --alice-id sim:MARKET")
def quote(
    registry: AccountRegistry, alice_id: Annotated[list[str], about("ACCOUNT:SYMBOL.", min_length=1, max_length=200)]
) -> Quotes:
    """Get prices from the accounts' own brokers, each with its source and time."""
    rows = []
    for account, typed in map(registry.split, alice_id):
        found = account.quote(account.broker.instrument(typed).symbol)
        rows.append(
            QuoteLine.model_validate({**dict(found), "alice_id": account.alice_id(found.symbol), "mode": account.mode})
        )
    return Quotes(quotes=rows, mode=riskiest(row.mode for row in rows))
