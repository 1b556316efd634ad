"""The way of an order: staged, reviewed, approved, sent, and then watched."""
