"""Where figures come from. `routes.py` is the table; `shapes/` puts answers in our units; `worker/` fetches."""
