"""Files as people bring and want them: text, tables and charts."""
