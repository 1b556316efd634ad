"""A rule played over bars: `engine` finds its trades, and `performance` measures them."""
