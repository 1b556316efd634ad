"""Outside data: worker processes, budgets, and the cache in front of them."""
