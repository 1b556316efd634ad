"""What the adapters of outside venues share."""

import contextlib
import functools
import logging
import re
import traceback
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from alice_uta.brokers.interface import FORGOTTEN, Broker, BrokerContext, Rejected
from alice_uta.brokers.throttle import NotSent, Throttle
from alice_uta.core.orders import Order
from gateway.api import AliceError, Clock, Refused, Unavailable, Value
from traderhub.market.instruments import Instrument

LISTED_WITHIN = timedelta(minutes=10)  # how late a venue may list a fill
REREAD = timedelta(days=7)
RATE_LIMIT_TRIES = 20
MAX_PAGES = 200
MAX_MATCHES = 200

P = ParamSpec("P")
T = TypeVar("T")
B = TypeVar("B", bound="RemoteBroker")

log = logging.getLogger(__name__)


class Window(Value):
    """A cursor for venues that list activity by time. Reads overlap, and the ledger drops what it has."""

    opened: datetime
    since: datetime

    @classmethod
    def at(cls, cursor: str | None, now: datetime) -> Self:
        start = now - timedelta(minutes=1)  # the venue's clock may be behind ours
        window = cls.model_validate_json(cursor) if cursor else cls(opened=start, since=start)
        if window.since > now + LISTED_WITHIN:  # a clock that ran fast moved it, past what is yet to be read
            return window.but(since=max(min(window.opened, start), now - REREAD))
        return window

    def reaching_back(self, span: timedelta) -> datetime:
        """For what a venue books late, under an earlier date."""
        return max(self.opened, self.since - span)

    def moved_to(self, now: datetime) -> Self:
        """By quarter hours, so that most syncs have nothing to write."""
        safe = now - LISTED_WITHIN
        return self.but(since=max(self.since, safe.replace(minute=safe.minute // 15 * 15, second=0, microsecond=0)))


def translated(method: Callable[Concatenate[B, P], T]) -> Callable[Concatenate[B, P], T]:
    """No foreign exception leaves an adapter, since its text may hold a key."""

    @functools.wraps(method)
    def call(broker: B, /, *arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(broker, *arguments, **options)
        except (AliceError, Rejected):
            raise
        except Exception as error:
            if known := broker.failure(error):
                raise known from None
            kind, name = type(error).__name__, broker.throttle.name
            log.warning("%s: %s at\n%s", name, kind, "".join(traceback.format_tb(error.__traceback__)))
            raise Unavailable(f"{name} answered in a way that Alice cannot read ({kind})", "try again") from None

    return call


class RemoteBroker(Broker):
    modes = ("paper", "live")
    lists_within: timedelta | None = timedelta(minutes=2)
    explains_within = LISTED_WITHIN
    cancels_legs_together = True

    def __init__(self, venue: BrokerContext, name: str, keys: dict[str, str]) -> None:
        super().__init__(venue)
        self.settings, self.now = venue.settings(), venue.services.get(Clock).now
        self.throttle = Throttle(name, venue.services.get(Clock))
        self.keys = keys

    @property
    def is_down(self) -> bool:
        return self.throttle.is_down

    def venue_time(self) -> datetime:
        """By the venue's own clock as of its last answer, since a cursor must not follow ours when that is wrong."""
        return self.now() + (self.throttle.skew or timedelta(0))

    def hurried(self) -> contextlib.AbstractContextManager[object]:
        return self.throttle.hurried()

    @abstractmethod
    def send_cancel(self, order: Order) -> None:
        """The one request that asks for a cancel. It raises what the SDK raises."""

    def not_yet_cancelled(self) -> list[Order]:
        """The orders that may still work although the venue has accepted their cancel."""
        return self.open_orders()

    def cancel(self, order: Order) -> Order:
        return self._refused_cancel(order) or self.read_again(order)

    def cancel_all(self, orders: Sequence[Order]) -> list[Order | Exception]:
        """One request for each, and one listing to confirm them all."""
        answers: dict[str, Order | Exception | None] = {}
        for order in orders:
            try:
                answers[order.order_id] = self._patiently(partial(self._refused_cancel, order))
            except Exception as error:
                answers[order.order_id] = error
        try:
            working = {each.order_id for each in self._patiently(self.not_yet_cancelled)}
        except AliceError:
            working = set(answers)
        return [
            answers[each.order_id] or (each if each.order_id in working else each.but(status="cancelled"))
            for each in orders
        ]

    def _patiently(self, request: Callable[[], T]) -> T:
        """For what can safely be sent again, where the venue says that it was too much at once."""
        for _ in range(RATE_LIMIT_TRIES):
            try:
                return request()
            except Unavailable as error:
                if error.code != "rate-limited":
                    raise
                self.throttle.sit_out_rest()
        return request()

    def failure(self, error: Exception) -> AliceError | None:
        """What one of the SDK's exceptions means for a read."""
        return None

    def refusal(self, error: Exception) -> str | None:
        """The venue's reason, where one of the SDK's exceptions shows for certain that a write was not acted on."""
        return None

    def quoting(self, text: object) -> str:
        """A venue's words, cut short and with no key in them."""
        said = str(text)
        for key in sorted(filter(None, self.keys.values()), key=len, reverse=True):
            said = said.replace(key, "…")
        return re.sub(r"\s+", " ", said)[:300]

    def bad_keys(self, said: object) -> Refused:
        hint = f"the owner can run: alice-uta account set --account {self.venue.account} --new-keys"
        return Refused(f"{self.throttle.name} refused the keys: {self.quoting(said)}", hint, code="bad-keys")

    @contextlib.contextmanager
    def sending(self) -> Iterator[None]:
        """Around the one request that writes. Nothing that follows it may be inside."""
        try:
            yield
        except NotSent as error:
            raise Rejected(f"it was not sent: {error.message}") from None
        except Exception as error:
            if reason := self.refusal(error):
                raise Rejected(self.quoting(reason)) from None
            raise

    def read_again(self, order: Order) -> Order:
        """After a write that was accepted. If the venue will not say more yet, what is known stands."""
        with contextlib.suppress(AliceError):
            return self.order(order.order_id, order.terms.symbol) or order
        return order

    @translated
    def _refused_cancel(self, order: Order) -> Order | None:
        """Ask for a cancel, and give None if that is accepted.

        One is refused for an order that is over, which is given.

        Venues forget old orders. One that can be neither cancelled nor found would otherwise work for ever.
        """
        try:
            with self.sending():
                self.send_cancel(order)
        except Rejected:
            with contextlib.suppress(AliceError):
                found = self.order(order.order_id, order.terms.symbol)
                if found and not found.is_working:
                    return found
                if not found and self.now() - order.placed_at > LISTED_WITHIN:
                    return order.but(status="cancelled", reason=FORGOTTEN)
            raise
        return None


def paged(read: Callable[[str | None], tuple[list[T], str | None]]) -> Iterator[T]:
    """`read` takes a page's token, and gives its rows and the next token. A list is whole, or it is an error."""
    token = None
    for _ in range(MAX_PAGES):
        rows, following = read(token)
        yield from rows
        if not following:
            return
        if following == token:
            break
        token = following
    raise Unavailable(f"a list at the broker did not end within {MAX_PAGES} pages")


def matching(query: str, instruments: Iterable[Instrument]) -> list[Instrument]:
    """Those whose symbol begins with the query come first, the shortest of them leading."""
    wanted = query.strip().upper()
    found = (one for one in instruments if wanted in one.symbol or wanted in (one.name or "").upper())
    return sorted(found, key=lambda one: (not one.symbol.startswith(wanted), len(one.symbol), one.symbol))[:MAX_MATCHES]


def number(given: Any) -> Decimal:
    """A float goes by its shortest spelling, which is the one that the venue sent."""
    return Decimal(str(given))


def nonzero(given: Any) -> Decimal | None:
    """Venues write "none" as null, as "" and as 0."""
    return (number(given) or None) if given else None


def from_millis(millis: Any) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(millis))


def to_millis(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
