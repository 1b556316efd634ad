"""Work that runs itself: when it is due, how it is run, and what it may cost."""
