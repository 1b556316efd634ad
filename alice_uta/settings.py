"""Trading's settings. Most are protected: with a passphrase set, an edit by hand waits for the owner."""

from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from alice_uta.core.grants import Grant
from alice_uta.core.guard_types import guard_named
from alice_uta.core.prices import ZERO, Mode
from alice_uta.core.verdict import Rule, strictest
from gateway.api import BadInput, Duration, Services, Typed, about, form
from gateway.api.zones import zone_named
from gateway.storage.config import Section, Setting
from gateway.storage.config_checks import Among, Within
from traderhub.market.money import MONEY
from traderhub.market.symbols import spelled

AccountId = Annotated[
    str, Field(pattern=form(r"^[a-z0-9][a-z0-9_-]{0,39}$", "up to 40 lower-case letters, digits, - and _"))
]


class Costs(Setting):
    """What the simulator charges, and how much it fills."""

    fee: Annotated[Typed, Within(0, 1_000_000), about("For each order that fills.", ge=0)] = ZERO
    fee_percent: Annotated[Typed, about("Of the value of each fill.", ge=0, le=10)] = ZERO
    slippage_percent: Annotated[Typed, about("Against each order that takes the market's price.", ge=0, le=10)] = ZERO
    volume_percent: Annotated[Typed | None, about("The most of a bar's volume that can fill.", gt=0, le=100)] = None


def _starting_guards() -> tuple[Rule, ...]:
    limits = {"max-position-size": "25", "max-gross-exposure": "100", "price-band": "10"}
    limits |= {"no-short": "true", "duplicate-order": "true"}
    return tuple(Rule(type=name, value=value) for name, value in limits.items())


class AccountSettings(Setting):
    broker: str
    mode: Mode
    read_only: bool = False
    exchange: str | None = None
    base_url: str | None = None
    currency: Annotated[str | None, about("That of a simulated account, or what a crypto account counts as cash.")] = (
        None
    )
    cash: Annotated[Typed, Within(0, 10**12), about("What a simulated account opens with.", ge=0)] = Decimal(100_000)
    start: Annotated[date | None, about("The day on whose close a replay opens.")] = None
    costs: Costs = Field(default_factory=Costs)
    guards: tuple[Rule, ...] = Field(default_factory=_starting_guards)

    @property
    def route(self) -> str:
        """Where its traffic goes. Its keys are sealed to this, and open for nothing else."""
        return f"{self.broker} {self.mode} {self.exchange} {self.base_url}"


class Accounts(Section):
    name = "accounts"
    protected = True

    accounts: dict[AccountId, AccountSettings] = Field(
        default_factory=lambda: {mode: AccountSettings(broker=mode, mode=mode) for mode in ("sim", "paper")}
    )

    def or_stricter(self, other: Self) -> Self:
        def stricter(ours: AccountSettings, theirs: AccountSettings) -> AccountSettings:
            guards = strictest(ours.guards, theirs.guards, guard_named)
            return ours.but(guards=guards, read_only=ours.read_only or theirs.read_only)

        return self.but(
            accounts={id: stricter(each, other.accounts.get(id, each)) for id, each in self.accounts.items()}
        )

    def doubts(self, services: Services) -> Iterator[str]:
        for id, rule in ((id, rule) for id, each in self.accounts.items() for rule in each.guards):
            try:
                guard = guard_named(rule.type)
                doubt = guard.doubt(guard.parse(rule.value)) if guard else "no guard of this name is installed"
            except ValueError as error:
                doubt = str(error)
            if doubt:
                yield f'the guard {rule.type} "{rule.value[:60]}" of {id}: {doubt}'


class Trading(Section):
    name = "trading"
    protected = True

    approval_expiry: Annotated[Duration, Within("1m", "366d"), about("How long a commit stays pending.")] = timedelta(
        hours=24
    )
    price_tolerance_percent: Annotated[
        Typed, Within(0, 100), about("A larger move from the price that was approved asks again.", ge=0)
    ] = Decimal(2)
    max_price_age: Annotated[
        Duration, Within("1s", "12d"), about("An older price is stale while its market is open.")
    ] = timedelta(minutes=20)
    timezone: Annotated[
        ZoneInfo | None, about("Where days begin for limits and reports; the machine's by default.")
    ] = None

    def or_stricter(self, other: Self) -> Self:
        limits = ("approval_expiry", "price_tolerance_percent", "max_price_age")
        return other.but(**{name: min(getattr(self, name), getattr(other, name)) for name in limits})

    def doubts(self, services: Services) -> Iterator[str]:
        try:
            zone_named(str(self.timezone or "UTC"))
        except ValueError as error:
            yield f'trading.timezone "{self.timezone}": {error}'


class Grants(Section):
    name = "grants"
    protected = True

    grants: tuple[Grant, ...] = ()

    def without_trust(self) -> Self:
        return self.but(grants=())

    def or_stricter(self, other: Self) -> Self:
        """All are dropped as a precaution, which says how many."""
        return self


class Portfolio(Section):
    name = "portfolio"

    snapshot_every: Annotated[
        Duration, Within("1m", "7d"), about("How often equity is recorded.", ge=timedelta(minutes=1))
    ] = timedelta(minutes=15)
    currency: Annotated[
        str | None,
        Among("currency", lambda _: MONEY),
        about(
            "Of every report. By default the accounts' own, or USD where they differ.",
            pattern=form("^[A-Z]{3,5}$", "a currency's code in capitals, such as USD"),
        ),
    ] = None
    benchmark: Annotated[str, about("The symbol that returns and beta are measured against.")] = "SPY"

    def doubts(self, services: Services) -> Iterator[str]:
        try:
            spelled(self.benchmark)
        except BadInput as error:
            yield f"portfolio.benchmark: {error.message}"
