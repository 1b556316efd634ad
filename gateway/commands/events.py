from typing import Annotated, Any

from gateway.api import DETAIL, READ, Call, Listing, Moment, Page, Result, Row, Unavailable, about, command
from gateway.storage.events import Event, Events


class EventView(Row):
    id: str
    at: Moment
    type: str
    by: str
    data: dict[str, Any]

    @classmethod
    def of(cls, event: Event) -> "EventView":
        return cls(id=str(event.id), at=event.at, type=event.type, by=event.by, data=event.data)


class EventList(Listing):
    events: list[EventView]


class Arrival(Result):
    """One line as text, and one object as JSON."""

    id: Annotated[str, DETAIL]
    at: Annotated[Moment, DETAIL]
    type: Annotated[str, DETAIL]
    by: Annotated[str, DETAIL]
    data: Annotated[dict[str, Any], DETAIL]

    @classmethod
    def of(cls, event: Event) -> "Arrival":
        details = " ".join(f"{key}={value}" for key, value in event.data.items() if value is not None)
        line = f"{event.at:%Y-%m-%dT%H:%M:%SZ}  {event.type}  {event.by}  {' '.join(details.split())}"
        return cls(**dict(EventView.of(event)), note=line)


@command(effect=READ, example="--type order --limit 20")
def events(
    call: Call,
    log: Events,
    page: Page,
    type: Annotated[str | None, about('Only this type or family, such as "order.filled" or "order".')] = None,
    follow: Annotated[bool, about("Print new events as they happen, one a line, until interrupted.")] = False,
) -> EventList:
    """Show what has happened, newest first."""
    if not follow:
        found, total = log.history(type, page)
        return EventList(events=[EventView.of(event) for event in found], total=total)
    seen = log.last_id
    call.channel.step_aside()
    while not call.channel.is_gone():
        for event in log.after(seen, wait=0.5):
            seen = event.id
            if event.is_a(type):
                call.channel.emit(Arrival.of(event))
    raise Unavailable("the gateway stopped", "run the command again to follow the next one")
