"""One small interface, and the venues behind it."""
