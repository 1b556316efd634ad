from alice_cli.commands.market import market
from gateway.api import WRITE, Call, Result
from traderhub.market.bars.imports import Imports
from traderhub.market.instruments import Symbol, identify


class Forgotten(Result):
    symbol: str


@market.command(effect=WRITE, example="--symbol SPY --yes")
def forget(call: Call, imports: Imports, symbol: Symbol) -> Forgotten:
    """Delete a symbol's imported bars, so that remote sources answer for it again."""
    symbol = identify(symbol).symbol
    if imports.intervals(symbol):
        call.confirm(f"Delete the imported bars of {symbol}?")
    imports.remove(symbol)
    return Forgotten(symbol=symbol)
