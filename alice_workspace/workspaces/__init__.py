"""A workspace's folder: making it, and what Alice puts in it."""
