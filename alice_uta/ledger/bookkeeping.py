"""Lots and totals, kept in the ledger's index as each record is folded, and rebuilt with it."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal

from alice_uta.core import records
from alice_uta.core.commits import LogEntry
from alice_uta.core.holdings import FEE_OF_A_FILL, Activity, Adjustment, CashFlow, Fill, Split
from alice_uta.core.prices import ONE, ZERO
from alice_uta.ledger.lots import (
    OUTSIDE,
    OWN,
    UNKNOWN,
    Closed,
    Decision,
    Lot,
    Matched,
    after_split,
    fee_of,
    in_own_currency,
    match,
)
from alice_uta.ledger.periods import Span
from alice_uta.ledger.rollup import Execute, Rollup
from traderhub.market.money import Amount

NO_SYMBOL = "(account)"

# By the day on which it happened. The second is the first without its symbols and authors, and is far shorter.
EARNED = Rollup("earned", ("currency", "symbol", "author"), ("realized", "fees", "income"))
EARNED_IN_ALL = Rollup("earned_in_all", ("currency",), EARNED.measures)
REVALUED = Rollup("revalued", ("currency",), ("gain",))  # cash in other currencies

# By the day of the decision behind it.
HELD = Rollup("held", ("currency", "symbol", "author"), ("qty", "cost"))
DECIDED = Rollup(
    "decided", ("currency", "author"), ("realized", "fees", "income", "pushed", "rejected", "closed", "won")
)

TABLES = f"""
    {EARNED.table} {EARNED_IN_ALL.table} {REVALUED.table} {HELD.table} {DECIDED.table}
    CREATE TABLE lots (symbol TEXT, number INTEGER, body TEXT, PRIMARY KEY (symbol, number)) WITHOUT ROWID;
    CREATE TABLE trades (number INTEGER PRIMARY KEY, at REAL, symbol TEXT COLLATE NOCASE, hash TEXT, opened TEXT,
        realized TEXT);
    CREATE TABLE closed (number INTEGER PRIMARY KEY, at REAL, symbol TEXT COLLATE NOCASE, trade INTEGER, body TEXT);
    CREATE TABLE unexplained (at REAL, symbol TEXT COLLATE NOCASE, qty TEXT);
    CREATE TABLE transfers (at REAL, amount TEXT, currency TEXT);
    CREATE TABLE splits (at REAL, symbol TEXT, ratio TEXT, activity INTEGER, last_entry INTEGER);
    CREATE TABLE rejections (hash TEXT, day TEXT, author TEXT, symbol TEXT, qty TEXT, cost TEXT, at REAL,
        entry INTEGER);
    CREATE TABLE reverts (hash TEXT, by TEXT, PRIMARY KEY (hash, by)) WITHOUT ROWID;
    CREATE INDEX trades_by_time ON trades (at);
    CREATE INDEX trades_by_symbol ON trades (symbol, at);
    CREATE INDEX trades_by_hash ON trades (hash);
    CREATE INDEX closed_by_time ON closed (at);
    CREATE INDEX closed_by_symbol ON closed (symbol, at);
"""

_BEHIND = """
    SELECT hash, author, coalesce(json_extract(entries.body, '$.commit.market_time'),
        json_extract(entries.body, '$.commit.at')) FROM orders JOIN entries USING (hash) WHERE id = ?
"""


class Bookkeeper:
    """A gain goes to the author who opened the lot, and a fee to the one whose order paid it."""

    def __init__(self, execute: Execute, day_of: Callable[[datetime], date]) -> None:
        self._execute, self._day_of = execute, day_of

    def see_entry(self, record: records.Record, entry: LogEntry) -> None:
        commit = entry.commit
        day = self._day_of(at := commit.market_time or commit.at)
        if record.type == "committed":
            for reverted in {operation.reverts for operation in commit.operations} - {None}:
                self._execute("INSERT INTO reverts VALUES (?, ?)", reverted, entry.hash)
        elif record.type == "approved":
            DECIDED.add(self._execute, day, OWN, commit.author, pushed=1)
        elif record.type == "rejected":
            DECIDED.add(self._execute, day, OWN, commit.author, rejected=1)
            placed = (operation.terms for operation in commit.operations if not operation.order_id)
            for terms in (each for each in placed if each.type in ("market", "limit")):  # a stop was no trade yet
                price = commit.prices.get(terms.symbol, ZERO)
                qty = terms.sign * (terms.qty or ((terms.notional or ZERO) / price if price else ZERO))
                row = (entry.hash, day.isoformat(), commit.author, terms.symbol, str(qty), str(qty * price))
                self._execute(
                    "INSERT INTO rejections VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row, at.timestamp(), entry.number
                )

    def see_activity(self, number: int, activity: Activity) -> None:
        """`number` is its row in the ledger's table of activities."""
        match activity:
            case Fill():
                self._fill(number, activity)
            case Adjustment():
                self._adjustment(number, activity)
            case Split():
                self._split(number, activity)
            case CashFlow():
                self._cash_flow(activity)

    def _fill(self, number: int, fill: Fill) -> None:
        day, fee = self._day_of(fill.at), fee_of(fill)
        decision = self._decision(fill.order_id, day)
        closed, _, opened = self._move(number, Lot.of(fill, decision, fee.value if fee.currency == OWN else ZERO))
        self._book(day, fill.symbol, decision, "fees", fee)
        for each in closed:
            self._realize(number, each)
        gains = [each.realized for each in closed]
        is_known = bool(gains) and all(gain.currency == OWN for gain in gains)
        realized = str(sum(gain.value for gain in gains)) if is_known else None
        row = (number, fill.at.timestamp(), fill.symbol, decision.hash, str(opened.qty if opened else 0), realized)
        self._execute("INSERT INTO trades VALUES (?, ?, ?, ?, ?, ?)", *row)

    def _realize(self, trade: int, closed: Closed) -> None:
        gain, decision, at = closed.realized, closed.lot.decision, closed.by.opened_at
        self._earn(self._day_of(at), closed.lot.symbol, decision.author, "realized", gain)
        won = int(gain.value > closed.fees)
        DECIDED.add(self._execute, decision.day, gain.currency, decision.author, realized=gain.value, closed=1, won=won)
        row = (at.timestamp(), closed.lot.symbol, trade, closed.model_dump_json())
        self._execute("INSERT INTO closed (at, symbol, trade, body) VALUES (?, ?, ?, ?)", *row)

    def _adjustment(self, number: int, change: Adjustment) -> None:
        """A transfer leaves at its worth then, a fee is spent, and an option expires at nothing.

        What goes for any other reason goes at its cost, and is noted, since its gain or loss is not known.
        """
        day = self._day_of(change.at)
        move = Lot.of(change.but(price=ZERO) if change.reason == "expiry" else change, Decision(day=day))
        closed, _, opened = self._move(number, move)
        is_priced = move.currency != UNKNOWN and change.reason != "other"
        for each in closed if is_priced else ():
            self._book(day, change.symbol, each.lot.decision, "realized", each.realized)
        if change.reason == "transfer":
            self._transfer(change.at, move.basis)
        elif change.reason == "other":
            self._execute(
                "INSERT INTO unexplained VALUES (?, ?, ?)", change.at.timestamp(), change.symbol, str(change.qty)
            )
        elif change.reason == "fee":
            spent = [each.by if is_priced else each.lot for each in closed] + ([opened] if opened else [])
            deciders = [each.lot.decision for each in closed] + ([opened.decision] if opened else [])
            payer = (
                self._recount_fee(change.id.removesuffix(FEE_OF_A_FILL)) if change.id.endswith(FEE_OF_A_FILL) else None
            )
            for lot, decision in zip(spent, deciders, strict=True):
                symbol, decision = payer or (change.symbol, decision)
                self._book(day, symbol, decision, "fees", abs(lot.basis))

    def _recount_fee(self, fill_id: str) -> tuple[str, Decision] | None:
        """Take back a fill's fee, which now counts as the coins that paid it. Returns whose fee it is."""
        for (body,) in self._execute("SELECT body FROM activities WHERE id = ?", fill_id):
            fill = Fill.model_validate_json(body)
            day, fee = self._day_of(fill.at), fee_of(fill)
            decision = self._decision(fill.order_id, day)
            self._book(day, fill.symbol, decision, "fees", -fee)
            if fee.currency != OWN:  # or reports would ask for the coin's rate
                EARNED.forget_if_none(self._execute, "fees", day, fee.currency, fill.symbol, decision.author)
                EARNED_IN_ALL.forget_if_none(self._execute, "fees", day, fee.currency)
                DECIDED.forget_if_none(self._execute, "fees", decision.day, fee.currency, decision.author)
            return fill.symbol, decision
        return None

    def _cash_flow(self, flow: CashFlow) -> None:
        amount, day = in_own_currency(flow.amount, flow.currency, flow.fx), self._day_of(flow.at)
        if flow.kind == "transfer":
            self._transfer(flow.at, amount)
            return
        if flow.kind == "revaluation":
            REVALUED.add(self._execute, day, amount.currency, gain=amount.value)
            return
        measure, sign = ("fees", -1) if flow.kind == "fee" else ("income", 1)
        holders, value = self._holders(flow.symbol), sign * amount.value
        left = sum((qty for _, qty in holders), ZERO)
        for decision, qty in holders:
            share = value if qty >= left else value * qty / left
            self._book(day, flow.symbol or NO_SYMBOL, decision, measure, Amount(share, amount.currency))
            value, left = value - share, left - qty
        if not holders:
            self._earn(day, flow.symbol or NO_SYMBOL, OUTSIDE, measure, Amount(value, amount.currency))

    def _holders(self, symbol: str | None) -> list[tuple[Decision, Decimal]]:
        """The decisions behind what is held, each with its quantity.

        With nothing held, the one that was closed last.
        """
        if not symbol:
            return []
        held = HELD.totals(self._execute, Span(), ["author"], "day", symbol=symbol)
        if found := [(Decision(author=by, day=date.fromisoformat(day)), abs(qty)) for day, (by,), (qty, _) in held]:
            return found
        last = self._execute("SELECT body FROM closed WHERE symbol = ? ORDER BY at DESC, number DESC LIMIT 1", symbol)
        return [(Closed.model_validate_json(body).lot.decision, ONE) for (body,) in last]

    def _book(self, day: date, symbol: str, decision: Decision, measure: str, amount: Amount) -> None:
        """On the day on which it happened, and for the decision that it came of."""
        self._earn(day, symbol, decision.author, measure, amount)
        DECIDED.add(self._execute, decision.day, amount.currency, decision.author, **{measure: amount.value})

    def _split(self, number: int, split: Split) -> None:
        """Its place among activities and entries is kept, since a replay's clock may not tell which came first."""
        execute, symbol, ratio = self._execute, split.symbol, str(split.ratio)
        row = (split.at.timestamp(), symbol, ratio, number)
        execute("INSERT INTO splits SELECT ?, ?, ?, ?, coalesce(max(number), 0) FROM entries", *row)
        lots = {
            place: Lot.model_validate_json(body)
            for place, body in execute("SELECT number, body FROM lots WHERE symbol = ?", symbol)
        }
        for (place, lot), qty in zip(lots.items(), after_split([lot.qty for lot in lots.values()], split), strict=True):
            execute(
                "UPDATE lots SET body = ? WHERE symbol = ? AND number = ?",
                lot.but(qty=qty).model_dump_json(),
                symbol,
                place,
            )
            HELD.add(execute, lot.decision.day, lot.carried.currency, symbol, lot.decision.author, qty=qty - lot.qty)

    def _move(self, number: int, move: Lot) -> Matched:
        execute, symbol, reached = self._execute, move.symbol, [0]

        def oldest_first() -> Iterator[Lot]:
            sql = "SELECT number, body FROM lots WHERE symbol = ? AND number > ? ORDER BY number LIMIT 1"
            while found := execute(sql, symbol, reached[0]):
                reached[0] = found[0][0]
                yield Lot.model_validate_json(found[0][1])

        matched = match(oldest_first(), move) if move.qty else Matched([], None, None)
        if matched.closed:
            execute("DELETE FROM lots WHERE symbol = ? AND number <= ?", symbol, reached[0])
        for place, lot in ((reached[0], matched.remnant), (number, matched.opened)):
            if lot:
                execute("INSERT INTO lots VALUES (?, ?, ?)", symbol, place, lot.model_dump_json())
        for each in matched.closed:
            self._hold(each.lot, -1)
        if matched.opened:
            self._hold(matched.opened, 1)
        return matched

    def _hold(self, lot: Lot, sign: int) -> None:
        day, keys = lot.decision.day, (lot.carried.currency, lot.symbol, lot.decision.author)
        HELD.add(self._execute, day, *keys, qty=sign * lot.qty, cost=sign * lot.carried.value)
        if sign < 0:
            HELD.forget_if_none(self._execute, "qty", day, *keys)

    def _earn(self, day: date, symbol: str, author: str, measure: str, amount: Amount) -> None:
        EARNED.add(self._execute, day, amount.currency, symbol, author, **{measure: amount.value})
        EARNED_IN_ALL.add(self._execute, day, amount.currency, **{measure: amount.value})

    def _transfer(self, at: datetime, amount: Amount) -> None:
        self._execute("INSERT INTO transfers VALUES (?, ?, ?)", at.timestamp(), str(amount.value), amount.currency)

    def _decision(self, order_id: str, otherwise: date) -> Decision:
        for hash, author, at in self._execute(_BEHIND, order_id):
            return Decision(hash=hash, author=author, day=self._day_of(datetime.fromisoformat(at)))
        return Decision(day=otherwise)
