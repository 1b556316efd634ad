"""The local gateway, and the thin client that talks to it. Nothing may be imported here: every call pays for it."""
