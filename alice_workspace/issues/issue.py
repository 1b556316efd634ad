"""What the front matter of an issue may say."""

import re
from abc import abstractmethod
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from alice_workspace.issues import timetable
from alice_workspace.issues.document import Fields
from alice_workspace.settings import Effort
from gateway.api import BadInput, Duration, Value, did_you_mean, form
from gateway.api.errors import explain
from gateway.api.values import spell_duration
from gateway.api.zones import LOCAL, ZoneName, instant, zone

DEFAULT_GRACE = timedelta(hours=1)
CONDITION_INTERVAL = timedelta(minutes=1)  # for an `if` with no `when`

_CRON_EXAMPLE = '{kind: cron, cron: "30 9 * * 1-5", timezone: local}'

Status = Literal["backlog", "todo", "in_progress", "done", "canceled"]
Priority = Literal["urgent", "high", "medium", "low", "none"]
Assignee = Literal["@new-each-run", "@new-then-resume", "@human", "@unassigned"]


def _date_and_time(typed: object) -> datetime:
    text = re.sub(r"\s*(UTC|z)$", "Z", str(typed))
    text = re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", re.sub(r"(?<=[ Tt])(?=\d:)", "0", text))
    try:
        if 1970 < (moment := datetime.fromisoformat(text)).year < 3000:
            return moment
    except ValueError:
        pass
    raise ValueError("write the date and the time, such as 2027-03-01 09:30 or 2027-03-01T09:30-05:00")


def _whole_seconds(span: timedelta) -> timedelta:
    if span < timedelta(seconds=1) or span.microseconds:
        raise ValueError("it must be whole seconds, and at least 1s")
    return span


def _not_months(typed: object) -> object:
    if re.fullmatch(r"\d+ ?M", str(typed)):
        raise ValueError('M could be minutes or months; write m for minutes, or for months a cron such as "0 9 1 * *"')
    return typed


Span = Annotated[Duration, AfterValidator(_whole_seconds)]


class _Strict(Value, extra="forbid"):
    @classmethod
    def read(cls, fields: Fields, prefix: str = "") -> Self:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in (name for name in fields if name not in known):
            if not prefix and any(name in kind.model_fields for kind, _ in KINDS.values()):
                raise BadInput(f'"{name}" belongs inside when, as in when: {_CRON_EXAMPLE}')
            near = did_you_mean(name, known) or f"; the fields are {', '.join(known)}"
            if prefix and fields[name] is None:
                near = "; between { and }, put a value that has a comma in quotes"
            raise BadInput(f'no field "{prefix}{name[:60]}"{near}')
        try:
            return cls.model_validate({name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            raise BadInput(explain(error, lambda name: prefix + name)) from None


class When(_Strict):
    kind: str
    calendar: Annotated[str, Field(min_length=1, max_length=40), AfterValidator(str.upper)] | None = None

    def __str__(self) -> str:
        return self._spell() + (f" on {self.calendar} days" if self.calendar else "")

    @abstractmethod
    def _spell(self) -> str: ...


class Timed(When):
    timezone: ZoneName = LOCAL

    @abstractmethod
    def stretches(self, anchor: datetime) -> timetable.Stretches:
        """`anchor` is when Alice first saw this schedule."""


class At(Timed):
    at: Annotated[datetime, BeforeValidator(_date_and_time)]

    @property
    def moment(self) -> datetime:
        where = zone(self.timezone)
        return self.at if self.at.tzinfo else datetime.fromtimestamp(instant(self.at, where), where)

    def stretches(self, anchor: datetime) -> timetable.Stretches:
        return timetable.once(self.moment)

    def _spell(self) -> str:
        return f"at {self.moment.isoformat(timespec='seconds')}"


class Every(Timed):
    every: Annotated[Span, BeforeValidator(_not_months)]

    def stretches(self, anchor: datetime) -> timetable.Stretches:
        return timetable.every(self.every, anchor)

    def _spell(self) -> str:
        return f"every {spell_duration(self.every)}"


class Cron(Timed):
    cron: Annotated[str, Field(max_length=400), AfterValidator(timetable.check_cron)]

    def stretches(self, anchor: datetime) -> timetable.Stretches:
        return timetable.cron(self.cron, zone(self.timezone))

    def _spell(self) -> str:
        return f"cron {self.cron} {self.timezone}"


class OnEvent(When):
    event: Annotated[str, Field(min_length=1, max_length=80), AfterValidator(str.lower)]

    def _spell(self) -> str:
        return f"event {self.event}"


class OnNews(When):
    pattern: Annotated[str, Field(min_length=1, max_length=1000)]

    def _spell(self) -> str:
        return f"news {self.pattern}"


# Each kind, and the field that shows it where `kind` is left out.
KINDS: dict[str, tuple[type[When], str]] = {
    "at": (At, "at"),
    "every": (Every, "every"),
    "cron": (Cron, "cron"),
    "event": (OnEvent, "event"),
    "news": (OnNews, "pattern"),
}


def _when(typed: Any) -> Any:
    if not isinstance(typed, dict):
        raise ValueError(f"write it as {{kind: every, every: 1h}} or {_CRON_EXAMPLE}")
    kind = (typed.get("kind") or next((kind for kind, (_, field) in KINDS.items() if field in typed), "")).lower()
    if kind not in KINDS:
        raise BadInput(f'when.kind "{kind[:60]}": it should be one of {", ".join(KINDS)}')
    return KINDS[kind][0].read({**typed, "kind": kind}, "when.")


def _word(typed: object) -> str:
    return re.sub("[ -]", "_", str(typed).lower()).replace("cancelled", "canceled")


class Issue(_Strict):
    title: Annotated[str, Field(min_length=1, max_length=300)]
    status: Annotated[Status, BeforeValidator(_word)] = "todo"
    priority: Annotated[Priority, BeforeValidator(_word)] = "none"
    assignee: Annotated[Assignee | None, BeforeValidator(lambda typed: f"@{str(typed).lower().lstrip('@')}")] = None
    when: Annotated[When | None, BeforeValidator(_when)] = None
    condition: Annotated[str | None, Field(alias="if", min_length=1)] = None
    command: Annotated[str | None, Field(min_length=1)] = None
    grace: Duration = DEFAULT_GRACE
    timeout: Span | None = None
    agent: Annotated[str | None, BeforeValidator(lambda typed: str(typed).lower())] = None
    model: Annotated[str | None, Field(pattern=form(r"^\w[\w.:/@\[\]-]{0,199}$", "a model's name, with no space"))] = (
        None
    )
    effort: Annotated[Effort | None, BeforeValidator(_word)] = None

    @model_validator(mode="after")
    def _has_one_worker(self) -> Self:
        if self.command and self.is_for_a_person:
            raise ValueError(f"a command runs by itself, so it cannot have the assignee {self.assignee}")
        return self

    @property
    def is_for_a_person(self) -> bool:
        return self.assignee in ("@human", "@unassigned")

    @property
    def trigger(self) -> When | None:
        """What starts a run, whatever the status."""
        return self.when or (Every(kind="if", every=CONDITION_INTERVAL) if self.condition else None)

    @property
    def is_open(self) -> bool:
        return self.status not in ("done", "canceled")


def has_words(prompt: str) -> bool:
    """Whether there is anything to do, beyond comments, headings, rules and empty list items."""
    pieces = prompt.split("<!--")
    text = "".join([pieces[0], *(piece.partition("-->")[2] for piece in pieces[1:])])
    return any(not re.match(r"#+(\s|$)", line.strip()) and re.search(r"\w", line) for line in text.splitlines())
