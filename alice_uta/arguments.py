"""The flags that trading commands share, so that each idea is spelled one way."""

from typing import Annotated

from gateway.api import Positive, Text, about

AccountName = Annotated[str, about("The account's id.")]
AccountFilter = Annotated[str | None, about("Only this account.")]
WhichAccount = Annotated[str | None, about("The account's id, where more than one could be meant.")]
AliceId = Annotated[str, about("ACCOUNT:SYMBOL, such as sim:AAPL.", max_length=200)]
Hash = Annotated[str, about("The commit's 8 characters, or its full digest.")]
OrderId = Annotated[str, about("As `order list` shows it.")]
SymbolFilter = Annotated[str | None, about("Only this symbol.")]
CommitNow = Annotated[Text | None, about("Commit this at once, with this message, apart from whatever is staged.")]
LimitPrice = Annotated[Positive | None, about("The worst price to accept.")]
StopPrice = Annotated[Positive | None, about("Wait until the market reaches this.")]
