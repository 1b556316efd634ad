"""Price bars."""
