"""Stateful loopback venues, written from the venues' documents and recorded shapes."""
