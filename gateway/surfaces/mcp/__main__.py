"""What `alice mcp` becomes. Its arguments are "stdio" or a port, and then the groups to offer."""

import contextlib
import sys

import anyio

from gateway.surfaces.mcp import server

transport, *groups = sys.argv[1:]
with contextlib.suppress(KeyboardInterrupt):
    if transport == "stdio":
        anyio.run(server.serve_stdio, server.build(groups))
    else:
        from gateway.surfaces.mcp import http

        http.serve(server.build(groups), int(transport))
