"""Interactive Brokers, through TWS or IB Gateway."""

from importlib.util import find_spec

from gateway.api.errors import needs_extra

if not find_spec("ib_async"):
    raise needs_extra("the broker ibkr", "ibkr")
