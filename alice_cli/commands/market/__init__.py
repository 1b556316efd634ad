from typing import Annotated

from gateway.api import Group, about

market = Group("Symbols, quotes and bars, from public sources and your own files.")

SourceName = Annotated[str | None, about("Ask only this one: yahoo, cboe, ccxt:EXCHANGE, account:ID or imported.")]
