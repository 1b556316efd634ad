"""Plain files that survive a crash: journals, config and secrets."""
