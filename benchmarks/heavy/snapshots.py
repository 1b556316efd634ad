"""Five years of snapshots of `sim`, one every 15 minutes, each with ten positions."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from alice_uta.reports.snapshots import Snapshot, SnapshotLog

EVERY = timedelta(minutes=15)
BATCH = 2000


def fill(home, years=5):
    log = SnapshotLog(home / "trading/sim", home / "cache/trading/sim")
    chance, cents = random.Random(2), 10_000_000
    count, end = timedelta(days=365 * years) // EVERY, datetime.now(UTC) - EVERY
    for first in range(0, count, BATCH):
        positions = {f"S{number}": (Decimal(50), Decimal(chance.randint(9000, 11000)) / 100) for number in range(10)}
        taken = []
        for number in range(first, min(first + BATCH, count)):
            cents += round(chance.gauss(0, 5000))
            balance = {"equity": Decimal(cents) / 100, "cash": Decimal(50_000), "positions": positions}
            taken.append(Snapshot(at=end - EVERY * (count - number), trigger="schedule", currency="USD", **balance))
        log.append(*taken)
    log.close()
