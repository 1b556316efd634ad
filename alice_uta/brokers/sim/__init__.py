"""The simulator: a broker like any other, with files of its own."""
