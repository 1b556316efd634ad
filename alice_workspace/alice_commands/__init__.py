"""The commands of `alice` that belong to workspaces."""
