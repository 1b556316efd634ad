"""Accounts: each one, finding things among them, and adding one."""
