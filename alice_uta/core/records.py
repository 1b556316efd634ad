"""Everything that a ledger can say. Each record stands by itself, since a crash can come between any two."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from alice_uta.core.commits import Balance, Commit, Operation, Outcome
from alice_uta.core.holdings import Activity
from alice_uta.core.orders import Order
from gateway.api.values import Number, Value


class Staged(Value):
    type: Literal["staged"] = "staged"
    by: str
    operations: tuple[Operation, ...]


class Unstaged(Value):
    type: Literal["unstaged"] = "unstaged"
    by: str
    index: int | None = None  # None for all


class Committed(Value):
    type: Literal["committed"] = "committed"
    digest: str
    commit: Commit
    from_stage: bool


class Requested(Value):
    type: Literal["requested"] = "requested"
    at: datetime
    hash: str


class Shown(Value):
    """The owner saw a commit at these prices. Format 0.1 wrote these, and they change nothing."""

    type: Literal["shown"] = "shown"
    hash: str
    prices: dict[str, Number]


class Dropped(Value):
    """A pending commit ends without being pushed."""

    type: Literal["rejected", "withdrawn", "expired"]
    at: datetime
    hash: str
    by: str
    reason: str | None = None


class Approved(Value):
    type: Literal["approved"] = "approved"
    at: datetime
    hash: str
    digest: str
    by: str
    day: date
    overrides: tuple[str, ...] = ()
    grant: str | None = None
    value: Number | None = None  # counted against the grant
    removes_exits: bool = False  # to make room for a later order, so they are put back if that fails


class Intent(Value):
    """Synced before an operation is sent. Until an answer follows, its outcome is unknown."""

    type: Literal["intent"] = "intent"
    at: datetime
    hash: str
    index: int
    client_id: str
    market_time: datetime  # the account's own clock, which in a replay is not `at`


class Answered(Value):
    type: Literal["answered"] = "answered"
    hash: str
    index: int
    outcome: Outcome


class Pushed(Value):
    """Nothing more of this commit will ever be sent."""

    type: Literal["pushed"] = "pushed"
    at: datetime
    hash: str
    after: Balance | None = None
    reason: str | None = None  # why any operations were left


class OrderSeen(Value):
    type: Literal["order"] = "order"
    order: Order
    hash: str | None = None  # None for an order from outside Alice
    is_exit: bool | None = None  # whether it was placed to leave a position, where its push could tell
    whole_units: bool = False  # in format 0.1, prices could be in pence


class ActivitySeen(Value):
    type: Literal["activity"] = "activity"
    activity: Activity


class CursorMoved(Value):
    """How far the broker's activity has been read. It follows what it covers, so a crash only reads some again."""

    type: Literal["cursor"] = "cursor"
    cursor: str


class Synced(Value):
    type: Literal["synced"] = "synced"
    digest: str
    commit: Commit
    symbols: tuple[str, ...] = ()


class Marked(Value):
    """Equity, as the daily loss is measured from it."""

    type: Literal["marked"] = "marked"
    day: date
    equity: Number
    at: datetime | None = None
    currency: str | None = None


class Staked(Value):
    """Equity, less deposits and net P&L: what the account began with. While the books add up, it never changes."""

    type: Literal["staked"] = "staked"
    amount: Number


class Lapsed(Value):
    """A grant was seen to have expired, so a clock that is set back does not bring it back."""

    type: Literal["lapsed"] = "lapsed"
    grant: str


class ExitsSettled(Value):
    """The exits that a commit removed went with their shares, or have been put back, or cannot be."""

    type: Literal["exits-settled"] = "exits-settled"
    hash: str


class Halted(Value):
    type: Literal["halted"] = "halted"
    at: datetime
    by: str
    reason: str | None = None


class Resumed(Value):
    type: Literal["resumed"] = "resumed"
    at: datetime
    by: str


class Repaired(Value):
    """Records before this were lost. A commit still pending may have been pushed in them, so it can never be."""

    type: Literal["repaired"] = "repaired"
    at: datetime
    by: str
    cause: str
    halt: Halted | None = None


Record = (
    Staged | Unstaged | Committed | Requested | Shown | Dropped | Approved | Intent | Answered | Pushed
    | OrderSeen | ActivitySeen | CursorMoved | Synced | Marked | Halted | Resumed | Repaired
    | Staked | Lapsed | ExitsSettled
)  # fmt: skip
TaggedRecord = Annotated[Record, Field(discriminator="type")]
