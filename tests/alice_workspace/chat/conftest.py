import pytest

from tests.support.chatting import use
from tests.support.mock_model import MockModel


@pytest.fixture
def model(alice):
    """The scripted model, answering in every channel."""
    with MockModel() as mock:
        use(alice, "compatible", mock)
        alice.price("AAPL", 100)
        yield mock
