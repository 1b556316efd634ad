"""Fundamentals, macro data and finished boards."""
