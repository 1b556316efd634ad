"""What trading commands return."""
