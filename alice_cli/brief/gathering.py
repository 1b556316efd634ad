"""Each part of a brief is asked for by itself, so that one that fails hides no other."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from alice_cli.brief.ports import TrackedNames
from alice_cli.brief.view import Brief, clip, clipped
from alice_cli.news.finder import Finder
from alice_cli.news.item import OUTSIDE
from alice_cli.news.query import Query
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.reports.snapshots import Snapshots
from alice_uta.views.today import Held, summarise
from gateway.api import AliceError, Call, Clock, Home, Page, Row, Service, Services, Value
from gateway.api.replay import REPLAY
from gateway.storage import files
from gateway.storage.events import Events
from traderhub.earnings import EarningsDates

FIRST_LOOK = timedelta(days=1)
EARNINGS_WITHIN, PATIENCE_SECONDS = timedelta(days=14), 6
MOST_NAMES, MOST_COMPANIES, MOST_HEADLINES, MOST_FAILURES = 200, 40, 12, 500

_TICKER = re.compile(r"[A-Z0-9^][A-Z0-9./:=^-]{0,19}")

Record = dict[str, Any]


class Look(Value):
    """`cursor` is trading's own note of the fills that have been shown."""

    version: int = 1
    at: datetime
    cursor: str = ""


class Briefing(Service):
    def __init__(self, services: Services, clock: Clock, home: Home) -> None:
        self._services, self._clock, self._home = services, clock, home

    def brief(self, call: Call, *, peek: bool) -> Brief:
        """The owner and each workspace have a last look of their own."""
        now, path = (
            replay.now if (replay := REPLAY.get()) else self._clock.now(),
            self._home / f"briefs/{call.author}.json",
        )
        last = files.load(path, Look) or Look(at=now - FIRST_LOOK)
        parts = _Parts(self._services, last, now)
        brief = parts.gather()
        if not peek:
            files.save(path, Look(at=now, cursor=parts.cursor))
        return brief


class _Parts:
    def __init__(self, services: Services, last: Look, now: datetime) -> None:
        self._services, self._since, self._now = services, last.at, now
        self.cursor = last.cursor
        self._fields: Record = {"since": last.at}
        self._totals: dict[str, int] = {}
        self._unavailable: list[str] = []

    def gather(self) -> Brief:
        held, tracked = list[Held](), dict[str, str]()
        with self._part("trading"):
            held = self._trading()
        if is_now := not REPLAY.get():  # tracked names, earnings dates and runs are known only as they are now
            with self._part("tracked names"):
                tracked = self._services.get(TrackedNames).first(MOST_NAMES)
        tickers = [name for name in tracked if _TICKER.fullmatch(name)]
        with self._part("news"):
            self._news(
                [each.symbol for each in held[:MOST_NAMES]] + tickers, [name for name in tracked if name not in tickers]
            )
        shares = [each.symbol for each in held if each.asset_class == "equity"]
        if is_now:
            with self._part("earnings"):
                self._earnings(shares + [name for name in tickers if tracked[name] == "asset"])
            with self._part("failed runs"):
                self._failed_runs()
        note = OUTSIDE.replace("This is", "News is") if self._fields.get("news") else None
        unavailable = [clip(each, 160) for each in self._unavailable]
        return Brief.model_validate({**self._fields, "unavailable": unavailable, "note": note}).fitted(self._totals)

    def _trading(self) -> list[Held]:
        accounts = self._services.get(AccountRegistry).in_use()
        today = summarise(accounts, self._services.get(Snapshots), self.cursor, self._since)
        self.cursor = today.cursor
        tables: dict[str, Sequence[Row]] = {"accounts": today.accounts, "fills": today.fills, "waiting": today.waiting}
        self._fields |= {name: _records(rows) for name, rows in tables.items()}
        self._fields |= {"mode": today.mode, "limits": today.limits}
        self._totals |= {"fills": today.fills_total, "waiting": today.waiting_total}
        self._unavailable += today.incomplete
        return today.held

    def _news(self, symbols: Sequence[str], names: Sequence[str]) -> None:
        """Symbols count wherever an item names them, and other names in its title. A day is the least looked back."""
        since = min(self._since, self._now - FIRST_LOOK)
        queries = [Query("", titles_only=True, symbols=tuple(symbols))] if symbols else []
        if names:
            queries.append(Query(rf"(?:^|\W)(?:{'|'.join(map(re.escape, names))})(?:\W|$)", titles_only=True))
        as_of = self._now if REPLAY.get() else None
        answers = [
            self._services.get(Finder).find(replace(query, as_of=as_of), since, Page(MOST_HEADLINES))
            for query in queries
        ]
        items = {item.id: item for answer in answers for item in answer.items}
        self._fields["news"] = _records(sorted(items.values(), key=lambda item: item.published, reverse=True))
        self._totals["news"] = len(items) + sum((answer.total or 0) - len(answer.items) for answer in answers)
        self._unavailable += {f"news may be missing: {answer.stale_reason}" for answer in answers if answer.stale}

    def _earnings(self, symbols: Sequence[str]) -> None:
        if not (symbols := list(dict.fromkeys(symbols))):
            return
        source = self._services.get(EarningsDates)
        reports, failed = source.upcoming(symbols[:MOST_COMPANIES], EARNINGS_WITHIN, PATIENCE_SECONDS)
        self._fields["earnings"] = [
            {"symbol": each.symbol, "time": each.time, "estimated": each.estimated} for each in reports
        ]
        if failed:
            names = ", ".join(list(failed)[:5]) + (f" and {len(failed) - 5} more" if len(failed) > 5 else "")
            self._unavailable.append(f"earnings of {names}: {next(iter(failed.values())).message}")
        if stale := next((each.stale_reason for each in reports if each.stale_reason), None):
            self._unavailable.append(f"earnings may be out of date: {stale}")
        if len(symbols) > MOST_COMPANIES:
            self._unavailable.append(
                f"earnings: only the first {MOST_COMPANIES} of {len(symbols)} names were asked for"
            )

    def _failed_runs(self) -> None:
        """The latest failure of each job."""
        events, _ = self._services.get(Events).history("cron.error", Page(MOST_FAILURES))
        latest = {each.data.get("job"): each for each in reversed(events) if each.at >= self._since}
        self._fields["failed_runs"] = [
            clipped({"at": each.at, "job": str(job), "error": str(each.data.get("error"))})
            for job, each in sorted(latest.items(), key=lambda pair: -pair[1].id)
        ]

    @contextlib.contextmanager
    def _part(self, name: str) -> Iterator[None]:
        try:
            yield
        except AliceError as error:
            self._unavailable.append(f"{name}: {error.message}")


def _records(rows: Iterable[Row]) -> list[Record]:
    return [clipped(row.model_dump(mode="json")) for row in rows]
