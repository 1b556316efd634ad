import threading

import pytest

from alice_workspace.chat.delivery import Delivery
from alice_workspace.inbox.arrivals import Arrivals
from gateway.runtime.jobs import Scheduler
from gateway.surfaces.telegram.connector import Telegram
from tests.support.bot_api import BotApi, pair
from tests.support.chatting import use
from tests.support.mock_model import MockModel


class Phone(BotApi):
    """The Bot API, with Alice listening to it in this process."""

    def __init__(self, alice):
        super().__init__(lambda: alice.clock.now().timestamp())
        self.alice = alice

    def start(self):
        services = self.alice.services
        services.get(Delivery).schedule(services.get(Scheduler))
        threading.Thread(target=services.get(Telegram).listen, daemon=True).start()

    def restart(self):
        self.alice.restart()
        self.start()

    def deliver(self):
        self.alice.services.get(Arrivals).catch_up()
        self.alice.services.get(Scheduler).settle()

    def propose(self, order="buy 10 AAPL"):
        """A workspace asks, and the owner is sent the card."""
        workspace = self.alice("alice-workspace peer path --id main") | {"id": "main"}
        hash = self.alice.commit(order, workspace=workspace)["hash"]
        self.alice(f"alice-uta git push --hash {hash}", workspace=workspace, code=8)
        self.deliver()
        return self.hear(hash)

    def settle(self):
        """Returns once all that was written before has been taken."""
        self.write("/help")
        self.hear("Write to converse")


@pytest.fixture
def unpaired(alice):
    alice.price("AAPL", 100)
    with Phone(alice) as phone:
        phone.start()
        yield phone
        alice.services.get(Telegram).close()


@pytest.fixture
def phone(alice, unpaired):
    pair(alice, unpaired)
    return unpaired


@pytest.fixture
def model(alice):
    with MockModel() as mock:
        use(alice, "compatible", mock)
        yield mock
