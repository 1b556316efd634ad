"""`python -m gateway.server`: what the first call starts, and what a service unit runs."""

import gc

gc.disable()  # imports make many objects and no garbage; `run` turns collection back on

from gateway.server.daemon import run  # noqa: E402

run()
