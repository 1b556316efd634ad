from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, SymbolFilter
from alice_uta.commands.order import Orders, order
from alice_uta.core.orders import Order
from alice_uta.reconcile.differences import refresh
from alice_uta.views.base import framing, newest_first
from alice_uta.views.orders import OrderView
from gateway.api import READ, Page


@order.command(effect=READ, example="--account sim")
def list_(registry: AccountRegistry, page: Page, account: AccountFilter = None, symbol: SymbolFilter = None) -> Orders:
    """List the working orders, legs included, newest first."""
    behind = []

    def working(one: Account) -> tuple[list[Order], int]:
        if trouble := refresh(one):
            behind.append(f"{one.id} is shown as last seen: {trouble}")
        found = [
            each for each in one.ledger.working().values() if not symbol or each.terms.symbol.upper() == symbol.upper()
        ]
        return found[::-1], len(found)

    survey = registry.survey(account, working)
    found, total = newest_first(survey, lambda each: each.placed_at, page)
    rows = [OrderView.of(*pair) for pair in found]
    return Orders(orders=rows, total=total, **{**framing(survey, rows), "incomplete": [*survey.failures, *behind]})
