"""The open web. All but `settings` and `addresses` runs in the worker."""
