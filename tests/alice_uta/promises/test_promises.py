"""A short seeded hunt for a breach of the promises. `make soak` sets SOAK_MOVES, and hunts with fresh seeds."""

import os

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.alice_uta.promises.machine import Promises
from tests.venues.accounts import VENUES

NAMES = ["sim", *VENUES]
STEPS = 50
SOAK_MOVES = int(os.environ.get("SOAK_MOVES", 0))


@pytest.mark.timeout(0 if SOAK_MOVES else 240)
@pytest.mark.usefixtures("unhurried")
@pytest.mark.parametrize("name", NAMES)
def test_the_promises_hold_whatever_happens(name, venues):
    hunt = settings(max_examples=3, stateful_step_count=STEPS, phases=[Phase.generate])
    if SOAK_MOVES:
        hunt = settings(hunt, max_examples=12, derandomize=False)
    Promises.moves = 0
    while Promises.moves < max(SOAK_MOVES / len(NAMES), STEPS):
        run_state_machine_as_test(lambda: Promises(name, venues), settings=hunt)
    print(f"{name}: {Promises.moves} moves")
