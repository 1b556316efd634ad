"""Symbols, quotes and the sources that they come from."""
