"""Operations, the immutable commits that hold them, and what became of each."""

import hashlib
from datetime import datetime
from typing import Literal

from alice_uta.core.orders import Terms
from alice_uta.core.prices import Mode
from gateway.api.values import Number, Value

Kind = Literal["place", "close", "modify", "cancel"]
CommitStatus = Literal[
    "pending", "pushing", "pushed", "failed", "unknown", "rejected", "withdrawn", "expired", "synced"
]

HASH_LENGTH = 8
ALICE = "alice"  # the author of what nobody asked for


class Operation(Value):
    """`terms` are those of the new order, of the order once amended, or of the order to cancel."""

    kind: Kind
    terms: Terms
    order_id: str | None = None
    before: Terms | None = None  # of the order to amend
    reverts: str | None = None  # the hash of the commit that this undoes
    assumes: Number | None = None  # the position, with its working orders, that a rebalance sized this from

    @property
    def symbol(self) -> str:
        return self.terms.symbol

    def __str__(self) -> str:
        return {
            "place": f"{self.terms}",
            "close": f"close: {self.terms}",
            "modify": f"amend {self.order_id}: {self.before} → {self.terms}",
            "cancel": f"cancel {self.order_id}: {self.terms}",
        }[self.kind]


class Commit(Value):
    account: str
    mode: Mode
    author: str
    at: datetime
    message: str
    operations: tuple[Operation, ...] = ()
    prices: dict[str, Number] = {}  # when it was made
    market_time: datetime | None = None  # a simulated account's own clock, which in a replay is not `at`
    uncovers: dict[str, Number] = {}  # by symbol: how much would then have lost its stop, or had it moved away
    nonce: int = 0  # raised until the short hash is unique

    def digest(self) -> str:
        """Defaults are left out, so that a field added later leaves every earlier digest as it is."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()


class Outcome(Value):
    """Of one operation. Once it is `sent`, the order itself says the rest."""

    status: Literal["pending", "unknown", "sent", "rejected", "user-rejected", "not-sent"] = "pending"
    order_id: str | None = None
    reason: str | None = None
    at: datetime | None = None


class Balance(Value):
    """An account just after a push."""

    currency: str
    cash: Number
    equity: Number
    positions: dict[str, Number]


class LogEntry(Value):
    """A line of the log: a commit, and its fate."""

    number: int
    digest: str
    commit: Commit
    status: CommitStatus = "pending"
    outcomes: tuple[Outcome, ...] = ()
    requested: bool = False
    decided_by: str | None = None
    decided_at: datetime | None = None
    reason: str | None = None
    overrides: tuple[str, ...] = ()
    grant: str | None = None
    after: Balance | None = None

    @property
    def hash(self) -> str:
        return self.digest[:HASH_LENGTH]

    def client_id(self, index: int) -> str:
        """32 letters and digits, which every venue takes, and the same however often it is worked out."""
        return f"{self.digest[:29]}{index:03d}"
