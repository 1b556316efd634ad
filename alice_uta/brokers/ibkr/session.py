"""One connection to TWS, with one request at a time.

It uses ib_async's client and decoder, and not its `IB` object, which keeps stale copies of orders and marks one
cancelled on any error that it does not know. Nothing runs between requests, so nothing can be sent late.
"""

import asyncio
import contextlib
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from ib_async.client import Client

from alice_uta.brokers import throttle
from alice_uta.brokers.ibkr.reach import Address
from alice_uta.brokers.throttle import NotSent, Throttle
from gateway.api import Unavailable

SECONDS_PER_MESSAGE = 1 / 30  # with the burst, under TWS's 50 a second

_CUT_OFF, _RESTORED = (1100, 2110), (1101, 1102)
_NOTICES = frozenset({202, 399, 404, 10090, 10091, 10167, 10349, *_RESTORED, *range(2100, 2200)})
_DELAYED_IF_NEED_BE = 4
_HINT = "check that TWS or IB Gateway is logged in, with its API on and this port"
_READ_ONLY_HINT = "untick Read-Only API in its settings; Alice's own --read-only sends no order"
_VITAL = (5, 7, 11)  # the messages for an open order, a position and an execution


class Message(NamedTuple):
    name: str
    fields: tuple[Any, ...]

    @property
    def id(self) -> Any:
        return self.fields[0] if self.fields else None


class TwsError(Exception):
    def __init__(self, code: int, text: str) -> None:
        super().__init__(f"{text} ({code})")
        self.code = code


class _Inbox:
    """Stands in for ib_async's wrapper, and keeps whatever it is told."""

    defaultTimezone, ib = UTC, SimpleNamespace(TimezoneTWS="")
    tcpDataArrived = tcpDataProcessed = None

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.is_cut_off = False
        self.arrival: asyncio.Future[None] | None = None

    def __getattr__(self, name: str) -> Callable[..., None]:
        return partial(self._keep, name)

    def _keep(self, name: str, *fields: Any) -> None:
        self.messages.append(Message(name, fields))
        if name == "error" and fields[1] in (*_CUT_OFF, *_RESTORED):
            self.is_cut_off = fields[1] in _CUT_OFF
        if self.arrival and not self.arrival.done():
            self.arrival.set_result(None)


class Session:
    def __init__(self, way: Throttle, address: Address, name: str, check: Callable[[list[str]], str]) -> None:
        """`check` picks the account from those of the login, or raises."""
        self._line, self._address, self._check = way, address, check
        self.client_id = 1000 + zlib.crc32(name.encode()) % 1_000_000  # TWS lets only the same id cancel an order
        self.account = ""
        self._loop, self._lock = asyncio.new_event_loop(), threading.RLock()
        self._inbox = _Inbox()
        self._client: Any = None

    @contextlib.contextmanager
    def connected(self) -> Iterator[Any]:
        """The client, for this thread alone. Raises NotSent."""
        if not self._lock.acquire(timeout=throttle.DEADLINE * 2):
            raise NotSent("TWS is busy with other requests", "try again")
        try:
            self._line.admit(None if isinstance(self._address, Path) else self._address[0])
            self._line.spend(SECONDS_PER_MESSAGE, burst=0.5)
            self._loop.run_until_complete(self._connect())
            yield self._client
        finally:
            self._lock.release()

    def ask(
        self,
        send: Callable[[Any, int], object],
        is_last: Callable[[Message, int], bool],
        *,
        id: int | None = None,
        is_whole: Callable[[list[Message]], bool] = lambda _: True,
        patience: float = 0,
    ) -> list[Message]:
        """Send a request under a new id, and return what TWS says up to its last message. Raises TwsError.

        What `is_whole` still misses after that is waited for briefly. `patience` is seconds beyond the deadline.
        """
        with self.connected() as client:
            id = id or client.getReqId()
            try:
                return self._loop.run_until_complete(self._exchange(send, id, is_last, is_whole, patience))
            except TimeoutError:
                self._drop()  # or its late answer would be taken for the next request's
                raise self._line.fell_silent() from None

    def tell(self, send: Callable[[Any], object]) -> None:
        async def sending() -> None:
            send(client)

        with self.connected() as client:
            self._loop.run_until_complete(sending())

    def close(self) -> None:
        with self._lock:
            if not self._loop.is_closed():
                self._drop()
                self._loop.close()

    async def _exchange(
        self,
        send: Callable[[Any, int], object],
        id: int,
        is_last: Callable[[Message, int], bool],
        is_whole: Callable[[list[Message]], bool],
        patience: float,
    ) -> list[Message]:
        messages: list[Message] = []
        self._inbox.messages, read, deadline = messages, 0, time.monotonic() + throttle.DEADLINE + patience
        send(self._client, id)
        while True:
            while read == len(messages):
                await self._arrival(deadline)
            message, read = messages[read], read + 1
            if message.name == "connectionClosed" or self._inbox.is_cut_off:
                raise Unavailable("TWS lost its connection", _HINT)
            if message.name == "error" and message.id == id and message.fields[1] not in _NOTICES:
                raise TwsError(*message.fields[1:3])
            if message.name == "error" and message.id == -1 and "Read-Only mode" in message.fields[2]:
                raise Unavailable("TWS lists no orders while its API is read-only", _READ_ONLY_HINT)
            if message.name == "unreadable":
                raise Unavailable("TWS sent a position, order or fill that Alice cannot read", "try again")
            if is_last(message, id):
                break
        self._line.answered()
        for listed in named(messages, "openOrder"):  # TWS refuses an order whose id is not above all that it has shown
            self._client.updateReqId(listed[0] + 1)
        with contextlib.suppress(TimeoutError):
            deadline = time.monotonic() + throttle.DEADLINE / 20
            while not is_whole(messages):
                await self._arrival(deadline)
        return list(messages)

    async def _arrival(self, deadline: float) -> None:
        self._inbox.arrival = self._loop.create_future()
        await asyncio.wait_for(self._inbox.arrival, deadline - time.monotonic())

    async def _connect(self) -> None:
        for _ in range(3):  # turns of the loop in which to read what came unasked, such as the connection's end
            await asyncio.sleep(0)
        if not (self._client and self._client.isReady()):
            await self._open()
        if self._inbox.is_cut_off:  # TWS would hold an order, and send it whenever it is back
            raise self._line.refused("TWS has lost its own connection to IBKR")

    async def _open(self) -> None:
        self._inbox = _Inbox()
        client: Any = Client(self._inbox)  # type: ignore[no-untyped-call]
        client.MaxRequests = 0  # its throttle queues messages for later
        for kind in _VITAL:
            client.decoder.handlers[kind] = partial(self._decode, client.decoder.handlers[kind])
        host, port = ("", 0) if isinstance(self._address, Path) else self._address
        if isinstance(self._address, Path):
            client.conn.connectAsync = partial(self._open_socket, client.conn, str(self._address))
        try:
            await client.connectAsync(host, port, self.client_id, throttle.DEADLINE)
        except TimeoutError:
            said = [message.fields[2] for message in self._inbox.messages if message.name == "error"]
            raise NotSent("; ".join([self._line.fell_silent().message, *said[:1]]), _HINT) from None
        except OSError:
            raise NotSent(self._line.refused("nothing listens at its address").message, _HINT) from None
        try:
            self.account = self._check(client.getAccounts())
        except Exception:
            client.disconnect()
            await asyncio.sleep(0)
            raise
        client.reqMarketDataType(_DELAYED_IF_NEED_BE)
        self._client = client

    def _decode(self, handler: Callable[[list[str]], None], fields: list[str]) -> None:
        """ib_async skips a message that it cannot decode, which would leave a list looking whole."""
        try:
            handler(fields)
        except Exception:
            self._inbox.unreadable()
            raise

    async def _open_socket(self, connection: Any, path: str, *_: object) -> None:
        connection.transport, _protocol = await self._loop.create_unix_connection(lambda: connection, path)

    def _drop(self) -> None:
        if self._client and self._client.conn.transport:
            self._client.connState = Client.DISCONNECTED
            self._client.conn.transport.abort()
        self._client = None
        self._loop.run_until_complete(asyncio.sleep(0))


def named(messages: list[Message], name: str) -> list[tuple[Any, ...]]:
    return [message.fields for message in messages if message.name == name]


def ends_with(name: str) -> Callable[[Message, int], bool]:
    """For an ending that carries no request's id, or this request's."""
    return lambda message, id: message.name == name and (message.id == id or not isinstance(message.id, int))
