"""Money, orders, commits and the rules over them. No I/O."""
