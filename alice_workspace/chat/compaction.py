"""Keeping a conversation inside a model's context: old results of tools go first, and then comes a summary."""

from collections.abc import Callable, Sequence

from alice_workspace.chat.conversations import CLEARED, Conversation, Message
from alice_workspace.chat.turn import recap

BYTES_PER_TOKEN = 3  # tables of figures are denser than prose
NEAR = 0.75  # of the context; the rest is for instructions, tools and the reply
KEPT = 0.2  # the newest part, which stays word for word

SUMMARISE = (
    "Summarise the conversation above for whoever carries it on, in at most 500 words. Keep the owner's wishes and "
    "limits, decisions, open questions, and every symbol, quantity, price and commit hash that still matters. Keep "
    "apart what was only proposed and what was done. Use no tool, and reply with the summary alone."
)


def tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def size(messages: Sequence[Message]) -> int:
    return tokens(recap(messages))


def compact(conversation: Conversation, limit: int, summarise: Callable[[str], str], *, wholly: bool = False) -> None:
    """Does nothing far from the limit, unless it is to summarise `wholly`."""
    context = conversation.context()
    if not wholly and size(context) <= limit * NEAR:
        return
    old = context if wholly else context[: len(context) - _fitting(context, limit * KEPT)]
    if results := [message.id for message in old if message.role == "tool" and message.text != CLEARED]:
        conversation.add("notice", "alice", "The model is no longer shown old results.", clears=results[-1])
        context = conversation.context()
        if not wholly and size(context) <= limit * (NEAR - KEPT):
            return
    rest = context[: len(old)]
    while any(message.role != "summary" for message in rest):
        count = max(2, _fitting(rest[::-1], limit * NEAR))  # another provider's context may have been larger
        part = rest[:count]
        text = summarise(f"{recap(part)[: int(limit * NEAR * BYTES_PER_TOKEN)]}\n\n{SUMMARISE}")
        rest = [conversation.add("summary", "alice", text, through=part[-1].id), *rest[count:]]


def _fitting(messages: Sequence[Message], room: float) -> int:
    """How many of the last messages fit."""
    for count, message in enumerate(reversed(messages)):
        if (room := room - size([message])) < 0:
            return count
    return len(messages)
