"""Alpaca: US stocks, ETFs and crypto."""
