from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, SymbolFilter
from alice_uta.commands.order import Orders, order
from alice_uta.views.base import framing, newest_first
from alice_uta.views.orders import OrderView
from gateway.api import READ, Page


@order.command(effect=READ, example="--symbol AAPL")
def history(
    registry: AccountRegistry, page: Page, account: AccountFilter = None, symbol: SymbolFilter = None
) -> Orders:
    """List every order, working or finished, newest first."""
    survey = registry.survey(account, lambda one: one.ledger.orders(page.end, symbol))
    found, total = newest_first(survey, lambda each: each.placed_at, page)
    rows = [OrderView.of(*pair) for pair in found]
    return Orders(orders=rows, total=total, **framing(survey, rows))
