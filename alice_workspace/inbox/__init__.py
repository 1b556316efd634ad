"""What waits for the owner: reports, notes, approval requests, fills and failures."""

from alice_workspace.inbox.store import Document, Entry, Inbox, Kind

__all__ = ["Document", "Entry", "Inbox", "Kind"]
