"""The commands of `alice-uta`."""
