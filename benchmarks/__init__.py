"""Timings through the installed binaries, as ratios to `python -c pass` in the same run."""
