"""The index of the archive, which can always be made again from its files."""
