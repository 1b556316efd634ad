from alice_uta.views.base import AccountsListing
from alice_uta.views.orders import OrderView
from gateway.api import FOLLOWS, Group

order = Group("Stage orders, and see what became of them.", time=FOLLOWS)


class Orders(AccountsListing):
    orders: list[OrderView]
