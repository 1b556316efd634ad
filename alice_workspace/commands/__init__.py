"""The commands of `alice-workspace`."""
