"""Providers' answers as tables in our names and units. These are pure, and run in the worker."""
