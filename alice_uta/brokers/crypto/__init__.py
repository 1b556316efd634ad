"""Crypto venues, through ccxt."""
