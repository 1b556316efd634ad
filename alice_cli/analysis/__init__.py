"""Scripts over bars, and what is built on them: snapshots, charts and backtests."""
