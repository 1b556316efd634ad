"""What must hold after anything at all, read from the files and not through the code under test."""

import json
from collections import Counter


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def check(alice, acknowledged=()):
    """Returns the client ids that the broker has. `acknowledged` is hashes whose commit a caller saw succeed."""
    assert alice("alice-uta git verify --account sim")["ok"]
    ledger, venue = lines(alice.home / "trading/sim/ledger.jsonl"), lines(alice.home / "trading/sim/venue/venue.jsonl")
    orders = {each["order"]["order_id"]: each["order"] for step in venue for each in step["orders"]}
    sent = Counter(order["client_id"] for order in orders.values() if "client_id" in order)
    approvals = Counter(record["hash"] for record in ledger if record["type"] == "approved")

    assert max([*sent.values(), *approvals.values()], default=1) == 1, "something went out twice"
    assert {client_id[:8] for client_id in sent} <= set(approvals), "an order has no approval"
    assert set(sent) <= {record["client_id"] for record in ledger if record["type"] == "intent"}
    assert (
        set(orders)
        >= {order["order_id"] for order in alice("alice-uta order history --account sim --limit 9999")["orders"]}
        >= {order_id for order_id, order in orders.items() if "client_id" in order}
    )
    assert set(acknowledged) <= {record["digest"][:8] for record in ledger if record["type"] == "committed"}
    return set(sent)
