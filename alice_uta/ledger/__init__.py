"""An account's journal, with the lots and totals that are folded from it."""
