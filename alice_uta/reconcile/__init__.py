"""Bringing a ledger up to what its broker says."""
