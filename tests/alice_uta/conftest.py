import pytest

from alice_uta.brokers import throttle
from tests.support.desk import SetClock
from tests.venues.accounts import VENUES, Connected, Simulated


@pytest.fixture(scope="session")
def venues():
    """One server of each kind for the whole run."""
    running = {}

    def fresh(name, now):
        if name not in running:
            running[name] = VENUES[name](SetClock().now).start()
        running[name].reset(now)
        return running[name]

    yield fresh
    for venue in running.values():
        venue.stop()


@pytest.fixture
def unhurried(monkeypatch):
    """Rate limits have a test of their own."""
    monkeypatch.setattr(throttle.Throttle, "spend", lambda *_, **__: None)


@pytest.fixture
def connect(alice, venues, unhurried):
    """Adds an account at a venue, once `before` has set that up."""

    def add(name, before=None, flags=""):
        if name == "sim":
            return Simulated(alice)
        venue = venues(name, alice.clock.now)
        if before:
            before(venue)
        if not alice.passphrase:
            alice.set_passphrase()
        return Connected(alice, venue, name).add(flags)

    return add


@pytest.fixture
def at(connect, request):
    return connect(request.param)


@pytest.fixture
def impatient(monkeypatch):
    return lambda: monkeypatch.setattr(throttle, "DEADLINE", 0.3)
