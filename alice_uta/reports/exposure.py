"""What the accounts of one mode hold between them, and what could go wrong with it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

from alice_uta.accounts.account import Account
from alice_uta.core.cover import Cover
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.prices import ZERO
from alice_uta.reports import risk
from alice_uta.reports.valuing import Converter, Valuer
from gateway.api import AliceError

LOOK_BACK = timedelta(days=365)
HALVED, DOUBLED = -0.45, 0.8  # a day's move that looks like a split


@dataclass(frozen=True)
class Holding:
    account: Account
    position: Position
    value: Decimal | None  # in the base currency; for a written option, what it obliges
    unprotected: Decimal  # the quantity that no stop covers


@dataclass
class Sides:
    long: Decimal = ZERO
    short: Decimal = ZERO  # negative

    @property
    def gross(self) -> Decimal:
        return self.long - self.short

    @property
    def net(self) -> Decimal:
        return self.long + self.short


@dataclass
class Pool:
    equity: Decimal = ZERO
    holdings: list[Holding] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    sources: dict[str, None] = field(default_factory=dict)

    def add(self, held: Holdings, converter: Converter) -> None:
        account = converter.account
        working = account.ledger.working()
        self.equity += held.equity * converter.rate
        self.gaps += [f"{account.id}: {gap}" for gap in (*held.gaps, *["its prices are stale"] * held.stale)]
        for position in held.positions:
            value = None if position.exposure is None else position.exposure * converter.rate
            self.holdings.append(Holding(account, position, value, Cover.of_position(position, working).uncovered))

    def sides(self, attribute: str | None = None) -> dict[str, Sides]:
        """By an attribute of positions, largest first; or all under the one heading ""."""
        found: dict[str, Sides] = defaultdict(Sides)
        for holding in self.holdings:
            sides, value = found[getattr(holding.position, attribute) if attribute else ""], holding.value or ZERO
            sides.long, sides.short = sides.long + max(value, ZERO), sides.short + min(value, ZERO)
        return defaultdict(Sides, sorted(found.items(), key=lambda pair: -pair[1].gross))

    def measured(self, valuer: Valuer, benchmark: str) -> risk.Risk | None:
        """A position with too short a past is left out, and named."""
        weighted, short = [], []
        for holding in self.holdings if self.equity > 0 else ():
            position = holding.position
            closes = {} if position.asset_class == "option" else self._closes(valuer, holding.account, position.symbol)
            if holding.account.simulator and (day := _split_like(closes)):
                name = holding.account.alice_id(position.symbol)
                self.gaps.append(f"risk leaves out {name}: its bars move on {day} as if split, with no `sim split`")
            elif holding.value is not None and len(closes) > risk.FEWEST_DAYS:
                weighted.append((float(holding.value / self.equity), closes))
            else:
                short.append(holding.account.alice_id(position.symbol))
        if short:
            self.gaps.append(f"risk leaves out {', '.join(short)}, for want of {risk.FEWEST_DAYS + 1} daily closes")
        if not weighted:
            return None
        found = risk.measure(weighted, self._closes(valuer, self.holdings[0].account, benchmark))
        if not found:
            self.gaps.append("risk is not measured: the positions' closes have too few days in common")
        elif found.beta is None:
            self.gaps.append(f"beta is not measured: {benchmark} has too few closes on those days")
        return found

    def _closes(self, valuer: Valuer, account: Account, symbol: str) -> risk.Closes:
        try:
            source, prices, _ = valuer.closes(account, symbol, account.today() - LOOK_BACK)
        except AliceError as error:
            if error.retryable and (gap := f"closes are unavailable: {error.message}") not in self.gaps:
                self.gaps.append(gap)
            return {}
        self.sources[source] = None
        return prices


def _split_like(closes: risk.Closes) -> date | None:
    """Loaded bars may be unadjusted, and a replay knows of no split before its start."""
    moves = ((day, close / before - 1) for (_, before), (day, close) in pairwise(closes.items()))
    return next((day for day, move in moves if not HALVED < move < DOUBLED), None)
