"""Reading a conversation, and what Alice adds to a turn of a model that answers at once."""

from contextlib import closing

from alice_workspace.chat.conversations import Conversations
from benchmarks.harness import Figure, scratch
from gateway.api.workspaces import Workspaces
from gateway.app import assemble
from tests.support.mock_model import MockModel


def fill(home, messages):
    """All but the last hundred are behind a summary, as compaction leaves them."""
    with closing(assemble(home)) as services:
        conversation = services.get(Conversations).of(services.get(Workspaces).main(), "default")
        for number in range(messages):
            if number == messages - 100:
                conversation.add("summary", "alice", "So far.", through=number)
            conversation.add(("user", "assistant")[number % 2], "owner", f"Message {number}. " * 20)


def measure():
    for messages in (10, 20_000):
        with scratch() as bench, MockModel() as model:
            fill(bench.home, messages)
            bench.call(f"alice config set --key chat.addresses.compatible --value {model.url}/v1")
            bench.call("alice chat configure --provider compatible --model scripted")
            for line in ("chat list", "chat read --limit 20", "telegram status"):
                yield Figure(f"`{line}`, {messages:,} messages", bench.ratio(f"alice {line}"), 1.5)
            yield Figure(f"`chat ask`, {messages:,} messages", bench.ratio("alice chat ask --message Hello", runs=11))
