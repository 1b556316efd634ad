"""Each part of a brief is asked for by itself, so that one that fails hides no other."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from alice_cli.brief.ports import NextEarnings
from alice_cli.brief.view import Brief, clip, clipped
from alice_cli.news.item import OUTSIDE
from gateway.api import AliceError, Call, Clock, Home, Page, Service, Services, Value
from gateway.runtime.registry import Registry
from gateway.storage import files
from gateway.storage.events import Events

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
    def __init__(self, services: Services, registry: Registry, events: Events, clock: Clock, home: Home) -> None:
        self.services, self.registry, self.events, self._clock, self._home = services, registry, events, clock, home

    def brief(self, call: Call, *, peek: bool) -> Brief:
        """The owner and each workspace have a last look of their own."""
        now, path = self._clock.now(), self._home / f"briefs/{call.author}.json"
        last = files.load(path, Look) or Look(at=now - FIRST_LOOK)
        parts = _Parts(self, call, last, now)
        brief = parts.gather()
        if not peek:
            files.save(path, Look(at=now, cursor=parts.cursor))
        return brief


class _Parts:
    def __init__(self, briefing: Briefing, call: Call, last: Look, now: datetime) -> None:
        self._briefing, self._call, self._since, self._now = briefing, call, last.at, now
        self.cursor = last.cursor
        self._fields: Record = {"since": last.at}
        self._totals: dict[str, int] = {}
        self._unavailable: list[str] = []

    def gather(self) -> Brief:
        held, tracked = list[Record](), list[Record]()
        with self._part("trading"):
            held = self._trading()
        with self._part("tracked names"):
            tracked = self._ask("alice-workspace track search", MOST_NAMES)["tracked"]
        tickers = [each["name"] for each in tracked if _TICKER.fullmatch(each["name"])]
        symbols = [each["symbol"] for each in held[:MOST_NAMES]] + tickers
        with self._part("news"):
            self._news(symbols, [each["name"] for each in tracked if each["name"] not in tickers])
        shares = [each["symbol"] for each in held if each["asset_class"] == "equity"]
        with self._part("earnings"):
            self._earnings(
                shares + [each["name"] for each in tracked if each["type"] == "asset" and each["name"] in tickers]
            )
        with self._part("failed runs"):
            self._failed_runs()
        note = OUTSIDE.replace("This is", "News is") if self._fields.get("news") else None
        unavailable = [clip(each, 160) for each in self._unavailable]
        return Brief.model_validate({**self._fields, "unavailable": unavailable, "note": note}).fitted(self._totals)

    def _trading(self) -> list[Record]:
        today = self._ask("alice-uta account today", cursor=self.cursor, fills_since=self._since.isoformat())
        self.cursor = today["cursor"]
        self._fields |= {name: [clipped(row) for row in today[name]] for name in ("accounts", "fills", "waiting")}
        self._fields |= {"mode": today["mode"], "limits": today["limits"]}
        self._totals |= {"fills": today["fills_total"], "waiting": today["waiting_total"]}
        self._unavailable += today["incomplete"]
        return list(today["held"])

    def _news(self, symbols: Sequence[str], names: Sequence[str]) -> None:
        """Symbols count wherever an item names them, and other names in its title. A day is the least looked back."""
        since = min(self._since, self._now - FIRST_LOOK).isoformat()
        questions: list[Record] = [{"symbol": list(symbols)}] if symbols else []
        if names:
            questions.append({"pattern": rf"(?:^|\W)(?:{'|'.join(map(re.escape, names))})(?:\W|$)"})
        answers = [self._ask("alice rss glob", MOST_HEADLINES, since=since, **question) for question in questions]
        items = {item["id"]: clipped(item) for answer in answers for item in answer["items"]}
        self._fields["news"] = sorted(items.values(), key=lambda item: item["published"], reverse=True)
        self._totals["news"] = len(items) + sum(answer["total"] - len(answer["items"]) for answer in answers)
        self._unavailable += {f"news may be missing: {answer['stale_reason']}" for answer in answers if answer["stale"]}

    def _earnings(self, symbols: Sequence[str]) -> None:
        if not (symbols := list(dict.fromkeys(symbols))):
            return
        source = self._briefing.services.get(NextEarnings)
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
        events, _ = self._briefing.events.history("cron.error", Page(MOST_FAILURES))
        latest = {each.data.get("job"): each for each in reversed(events) if each.at >= self._since}
        self._fields["failed_runs"] = [
            clipped({"at": each.at, "job": str(job), "error": str(each.data.get("error"))})
            for job, each in sorted(latest.items(), key=lambda pair: -pair[1].id)
        ]

    def _ask(self, name: str, limit: int | None = None, **arguments: object) -> Record:
        registry = self._briefing.registry
        return registry.invoke(registry.named(name), self._call, arguments, Page(limit)).model_dump(mode="json")

    @contextlib.contextmanager
    def _part(self, name: str) -> Iterator[None]:
        try:
            yield
        except AliceError as error:
            self._unavailable.append(f"{name}: {error.message}")
