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


@pytest.mark.usefixtures("unhurried")
def test_fills_are_found_behind_a_full_page_and_again_after_a_repair(venues):
    world = Promises("generic", venues)
    try:
        for what in ("buy", "sell", "buy", "sell"):  # the first in the millisecond of the opening trade
            world.by_hand(place=0, what=what)
            world.the_promises_hold()
        world.time_passes(error=0, hours=3)
        world.the_promises_hold()
        world.upkeep(place=7, what="repair")
        world.the_promises_hold()
    finally:
        world.teardown()
