"""What runs in the worker process alone. The gateway names these modules and never imports them."""
