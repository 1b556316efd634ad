"""Interactive Brokers, through TWS or IB Gateway."""

from importlib.util import find_spec

from gateway.api import Unavailable

if not find_spec("ib_async"):
    raise Unavailable(
        "the broker ibkr needs ib_async", "install Alice with its extra: alice-desk[ibkr]", code="no-extra"
    )
