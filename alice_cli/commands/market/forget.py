from alice_cli.commands.market import market
from gateway.api import WRITE, Call, Result
from traderhub.market.bars import imports
from traderhub.market.bars.folder import Imports
from traderhub.market.instruments import Symbol, identify


class Forgotten(Result):
    symbol: str


@market.command(effect=WRITE, example="--symbol SPY --yes")
def forget(call: Call, folder: Imports, symbol: Symbol) -> Forgotten:
    """Delete a symbol's imported bars and recorded splits and dividends, so that remote sources answer for it again."""
    symbol = identify(symbol).symbol
    if folder.intervals(symbol) or folder.actions(symbol):
        call.confirm(f"Delete the imported bars of {symbol}?")
    imports.remove(folder, symbol)
    return Forgotten(symbol=symbol)
