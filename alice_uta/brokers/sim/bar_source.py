"""Which bars a simulated account plays: its own, or else in a replay the owner's imports, or else generated ones."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from alice_uta.brokers.sim.generated import GENERATED, generate, generate_between
from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.store import CorporateAction, Origin
from alice_uta.core.prices import ONE
from gateway.api import Refused
from gateway.storage import files
from traderhub.market.actions import times
from traderhub.market.bars.folder import BarFolder, merged
from traderhub.market.instruments import identify

if TYPE_CHECKING:
    from traderhub.market.bars.playback import Playback


Range = tuple[float, float, float]  # a day's high, low and close


class BarSource:
    """numpy loads only once there are stored bars to read."""

    def __init__(self, own: BarFolder, imports: BarFolder) -> None:
        self.own, self.imports = own, imports
        self._read: dict[str, tuple[object, Playback]] = {}
        if older := list(own.path.glob("*.json")):
            from alice_uta.brokers.sim.older_bars import migrate

            migrate(older, own)

    def origin(self, symbol: str, *, is_replay: bool) -> Origin | None:
        if self.own.intervals(symbol):
            return "loaded bars"
        if is_replay and self.imports.intervals(symbol):
            return "imported bars"
        return "generated" if symbol in GENERATED else None

    def currency(self, symbol: str, origin: Origin) -> str | None:
        """None for the account's. The owner's imports serve every account, so theirs has to be known."""
        said = None if origin == "generated" else self._stored(symbol, origin).currency
        if said or origin != "imported bars" or "/" in symbol:
            return said
        if identify(symbol).market == "world":
            hint = f"the owner can import them again: alice market import --symbol {symbol} --currency CODE --file FILE"
            raise Refused(
                f"the imported bars of {symbol} do not say what currency they are in", hint, code="no-currency"
            )
        return "USD"

    def ahead(self, symbol: str, origin: Origin, at: datetime) -> Decimal:
        return ONE if origin == "generated" else times(ONE, self._stored(symbol, origin).ahead(at))

    def require_explained(self, symbol: str, before: Decimal, candle: Candle) -> None:
        """An imported file that jumps as a split would is not played through, as it is not backtested."""
        from traderhub.market.bars.gaps import Gap

        gap = Gap(candle.at.date(), float(before), float(candle.open))
        if not 0.7 < gap.after / gap.before < 1.85 and gap.split and identify(symbol).can_split:
            stored = self._stored(symbol, "imported bars")
            if stored.may_hide_splits and not any((each.kind, each.on) == ("split", gap.on) for each in stored.actions):
                raise gap.refusal(symbol, "the clock was not moved")

    def actions(self, symbol: str, origin: Origin) -> list[CorporateAction]:
        known = () if origin == "generated" else self._stored(symbol, origin).actions
        return [CorporateAction(symbol=symbol, **dict(each)) for each in known]

    def latest(self, symbol: str, origin: Origin, until: datetime) -> Candle | None:
        if origin == "generated":
            return generate(symbol, (until + timedelta(seconds=1)).date() - timedelta(days=1))
        found = self._stored(symbol, origin).latest(until)
        return Candle._make(found) if found else None

    def between(self, symbol: str, origin: Origin, after: datetime, until: datetime) -> Iterator[Candle]:
        if origin == "generated":
            return generate_between(symbol, after, until)
        return map(Candle._make, self._stored(symbol, origin).between(after, until))

    def ranges(self, symbol: str, origin: Origin, after: datetime, until: datetime) -> dict[date, Range]:
        return (
            _generated(symbol, after, until)
            if origin == "generated"
            else self._stored(symbol, origin).ranges(after, until)
        )

    def _stored(self, symbol: str, origin: Origin) -> "Playback":
        from traderhub.market.bars.playback import Playback

        folder = self.own if origin == "loaded bars" else self.imports
        actions = merged(self.imports.actions(symbol), self.own.actions(symbol))
        key = (actions, [files.fingerprint(folder.file_of(symbol, each)) for each in folder.intervals(symbol)])
        if symbol not in self._read or self._read[symbol][0] != key:
            self._read[symbol] = key, Playback(folder, symbol, actions)
        return self._read[symbol][1]


@lru_cache(maxsize=32)
def _generated(symbol: str, after: datetime, until: datetime) -> dict[date, Range]:
    candles = generate_between(symbol, after, until)
    return {each.at.date(): (float(each.high), float(each.low), float(each.close)) for each in candles}
