"""The assets, topics and theses that the desk follows, and the notes that link to them."""

from alice_workspace.tracking.register import Register, Tracked, Type

__all__ = ["Register", "Tracked", "Type"]
