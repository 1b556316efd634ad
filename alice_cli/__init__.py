"""Research: what `alice` knows about markets."""
