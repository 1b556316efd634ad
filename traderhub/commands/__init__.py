"""The commands of `traderhub`."""
