"""What runs inside a worker process. The gateway's side is `gateway/fetching/workers.py`."""
