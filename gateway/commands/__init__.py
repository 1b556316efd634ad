"""The commands of `alice` that concern the gateway itself."""
