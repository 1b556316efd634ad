"""P&L, equity curves, risk and scores."""
