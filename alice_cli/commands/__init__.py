"""The research commands of `alice`."""
