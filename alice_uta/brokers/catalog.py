"""The kinds of broker. Another package adds one under the entry point group `alice.brokers`."""

import pkgutil

from alice_uta.brokers.interface import Broker
from gateway.api import BadInput, did_you_mean

SIMULATOR = "sim"
BUILT_IN = {
    "paper": "alice_uta.brokers.paper.broker:Paper",
    SIMULATOR: "alice_uta.brokers.sim.broker:Simulator",
    "alpaca": "alice_uta.brokers.alpaca.broker:Alpaca",
    "ccxt": "alice_uta.brokers.crypto.broker:Crypto",
    "ibkr": "alice_uta.brokers.ibkr.broker:Ibkr",
}


def broker_named(name: str) -> type[Broker]:
    known = BUILT_IN
    if name not in known:
        from importlib.metadata import entry_points

        known = {**{point.name: point.value for point in entry_points(group="alice.brokers")}, **BUILT_IN}
    if name not in known:
        hint = f"use one of {', '.join(sorted(known))}; a crypto venue is --broker ccxt --exchange NAME"
        raise BadInput(f'no broker "{name}"{did_you_mean(name, known)}', hint)
    kind: type[Broker] = pkgutil.resolve_name(known[name])
    return kind
