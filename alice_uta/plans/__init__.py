"""Commands that work out several orders at once."""
