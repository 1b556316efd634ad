"""What waits for the owner: reports, notes, approval requests, fills and failures."""

from alice_workspace.inbox.store import Document, Inbox, InboxEntry, Kind

__all__ = ["Document", "Inbox", "InboxEntry", "Kind"]
