"""Ways in. Each calls the declared commands and knows no domain."""
