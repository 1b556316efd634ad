from typing import Annotated

from gateway.api import Group, about

market = Group("Symbols, quotes and bars, from public sources and your own files.")

Symbol = Annotated[str, about("Such as AAPL, BRK.B, 0700.HK, BTC/USD, EUR/USD, ^GSPC or GC=F.")]
SourceName = Annotated[str | None, about("Ask only this one: yahoo, cboe, ccxt:EXCHANGE, account:ID or imported.")]
