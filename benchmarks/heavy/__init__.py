"""Each module has `fill(home)`, which gives a home years of history."""
