"""Tool calls from the official client, over standard input and output."""

import statistics
import time

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.harness import BARE_PYTHON, SCRIPTS, Figure, scratch
from benchmarks.heavy.home import heavy

READS = {"git_status": {}, "git_log": {"limit": 20}, "account_portfolio": {"account": "sim"}}


def reads(bench, size):
    async def time_them():
        server = StdioServerParameters(command=str(SCRIPTS / "alice"), args=["mcp"], env=bench.env, cwd="/")
        async with Client(server) as client:
            listing = (await client.list_tools()).model_dump_json(exclude_none=True, by_alias=True)
            figures = [Figure("MCP: the default listing", len(listing) / 1000, 20, " KB")] * (size == "new")
            for name, arguments in READS.items():
                ratios = []
                for _ in range(41):
                    bare = bench.seconds(BARE_PYTHON)
                    start = time.perf_counter()
                    assert not (await client.call_tool(name, arguments)).is_error
                    ratios.append((time.perf_counter() - start) / bare)
                figures.append(Figure(f"MCP: `{name}`, {size}", statistics.median(ratios), 0.5))
            return figures

    return anyio.run(time_them)


def measure():
    for size, home in (("new", scratch), ("heavy", heavy)):
        with home() as bench:
            yield from reads(bench, size)
