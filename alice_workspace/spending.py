"""Daily caps on what runs by itself, and the journal of what was used."""

from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from alice_workspace.inbox.store import Inbox
from alice_workspace.workspaces.folder import ISSUES
from gateway.api import Clock, Home, Number, Refused, Service, Services, Typed, Value, about, plain
from gateway.api.workspaces import Workspaces
from gateway.api.zones import LOCAL, ZoneName, zone
from gateway.storage.config import Config, Section, Setting
from gateway.storage.config_checks import Within
from gateway.storage.projection import Projection

Count = Annotated[int, Field(ge=0), Within(0, 10**12)]
Dollars = Annotated[Typed, Field(ge=0), Within(0, 10**6)]

_MICROS = 1_000_000


class Caps(Setting):
    """`runs` call a model, and `commands` do not."""

    runs: Count = 50
    tokens: Count = 10_000_000
    usd: Dollars = Decimal(10)
    commands: Count = 1500

    def or_lower(self, other: "Caps") -> Self:
        return self.but(**{name: min(cap, getattr(other, name)) for name, cap in self})


class TotalCaps(Caps):
    runs: Count = 200
    tokens: Count = 50_000_000
    usd: Dollars = Decimal(25)
    commands: Count = 20_000


class SpendingCaps(Section):
    name, protected = "spending", True

    total: Annotated[TotalCaps, about("For issues, the heartbeat and chat together.")] = TotalCaps()
    per_issue: Annotated[Caps, about("For each issue, and for the heartbeat.")] = Caps()
    issues: Annotated[dict[str, Caps], about('In place of per_issue, by "workspace/issue".')] = {}
    timezone: Annotated[ZoneName, about("Whose midnight starts a new day.")] = LOCAL

    def or_stricter(self, other: Self) -> Self:
        names = {**self.issues, **other.issues}
        issues = {
            name: self.issues.get(name, self.per_issue).or_lower(other.issues.get(name, other.per_issue))
            for name in names
        }
        return other.but(
            total=self.total.or_lower(other.total), per_issue=self.per_issue.or_lower(other.per_issue), issues=issues
        )

    def doubts(self, services: Services) -> Iterator[str]:
        for name in (each for each in self.issues if each != "chat"):
            where, _, id = name.partition("/")
            workspace = services.get(Workspaces).named(where)
            if not (workspace and (id.startswith("__") or (workspace.path / ISSUES / f"{id}.md").exists())):
                yield f'spending.issues: there is no issue "{name[:80]}", as WORKSPACE/ISSUE'


class Usage(Value):
    runs: int = 0
    tokens: int = 0
    usd: Number = Decimal(0)
    commands: int = 0


class _Used(Usage):
    type: Literal["used"] = "used"
    at: datetime
    spender: str


class _Told(Value):
    type: Literal["told"] = "told"
    at: datetime
    cap: str


class _Nothing(BaseModel, defer_build=True):
    pass


class _Log(Projection[_Nothing, _Used | _Told]):
    state_type, record_type = _Nothing, Annotated[_Used | _Told, Field(discriminator="type")]
    # Every zone's midnight starts a quarter of an hour, so a day's usage is a sum of few rows.
    tables = """
        CREATE TABLE used (spender TEXT, quarter INTEGER, runs INTEGER, tokens INTEGER, micros INTEGER,
            commands INTEGER, PRIMARY KEY (spender, quarter)) WITHOUT ROWID;
        CREATE TABLE told (cap TEXT PRIMARY KEY, quarter INTEGER);
    """

    def apply(self, record: _Used | _Told) -> None:
        if isinstance(record, _Told):
            self.execute("INSERT OR REPLACE INTO told VALUES (?, ?)", record.cap, _quarter(record.at))
            return
        amounts = (record.runs, record.tokens, int(record.usd * _MICROS), record.commands)
        add = ", ".join(f"{name} = {name} + excluded.{name}" for name in ("runs", "tokens", "micros", "commands"))
        for spender in (record.spender, ""):
            row = (spender, _quarter(record.at), *amounts)
            self.execute(f"INSERT INTO used VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {add}", *row)


class Spending(Service):
    """Call `admit` before a model is asked, and `record` after. A spender is "workspace/issue", or "chat"."""

    def __init__(self, home: Home, clock: Clock, config: Config, inbox: Inbox) -> None:
        self._clock, self._config, self._inbox = clock, config, inbox
        self._log = _Log(home / "scheduler/spending.jsonl", home / "cache/spending.sqlite")

    def admit(self, spender: str, *, model: bool = True) -> None:
        """Count one run, or raise `Refused` with the code "daily-cap". The owner hears of each cap once a day.

        Only an issue has caps of its own. A run that is under way is never cut short, so it can overshoot.
        """
        settings = self._config.get(SpendingCaps)
        limits: list[tuple[str, str, Caps]] = [("", "total", settings.total)]
        if spender in settings.issues:
            limits.append((spender, f"issues.{spender}", settings.issues[spender]))
        elif "/" in spender:
            limits.append((spender, "per_issue", settings.per_issue))
        with self._log.reading():
            for whose, setting, caps in limits:
                used = self.today(whose)
                for what in ("runs", "tokens", "usd") if model else ("commands",):
                    if getattr(used, what) >= getattr(caps, what):
                        raise self._refusal(whose, f"spending.{setting}.{what}", getattr(caps, what))
            self._log.append(_Used(at=self._clock.now(), spender=spender, runs=int(model), commands=int(not model)))

    def record(self, spender: str, tokens: int | None, cost_usd: Decimal | None) -> None:
        """The figures come from an agent's own output, so none may lower the count or overflow it."""
        if tokens or cost_usd:
            usd = min(max(cost_usd or Decimal(0), Decimal(0)), Decimal(10**6))
            used = min(max(tokens or 0, 0), 10**12)
            self._log.append(_Used(at=self._clock.now(), spender=spender, tokens=used, usd=usd))

    def today(self, spender: str = "") -> Usage:
        """By one spender, or by all."""
        sums = "total(runs), total(tokens), total(micros), total(commands)"
        query = f"SELECT {sums} FROM used WHERE spender = ? AND quarter BETWEEN ? AND ?"
        runs, tokens, micros, commands = map(int, self._log.execute(query, spender, *self._day())[0])
        return Usage(runs=runs, tokens=tokens, usd=Decimal(micros) / _MICROS, commands=commands)

    def close(self) -> None:
        self._log.close()

    def _day(self) -> tuple[int, int]:
        now = self._clock.now().astimezone(zone(self._config.get(SpendingCaps).timezone))
        first, last = (_quarter(datetime.combine(now, edge, now.tzinfo)) for edge in (time.min, time.max))
        return first, last

    def _refusal(self, whose: str, setting: str, cap: int | Decimal) -> Refused:
        unit = setting.rpartition(".")[2].replace("usd", "USD")
        message = f"{whose or 'Alice'} has reached its daily cap of {plain(Decimal(cap))} {unit}"
        hint = f"wait until midnight, or raise it: alice config set --key {setting} --value N"
        if not self._log.execute("SELECT 1 FROM told WHERE cap = ? AND quarter BETWEEN ? AND ?", message, *self._day()):
            self._log.append(_Told(at=self._clock.now(), cap=message))
            self._inbox.post(f"{message}, so runs are skipped.\n\nTo go on, {hint}", kind="notice")
        return Refused(message, hint, code="daily-cap")


def _quarter(at: datetime) -> int:
    return int(at.timestamp()) // 900
