"""An account at a venue, as a scenario talks about it."""

from decimal import Decimal

from tests.support.desk import PASSPHRASE, place
from tests.venues.alpaca import Alpaca
from tests.venues.binance import Binance, BinanceUs
from tests.venues.bybit import Bybit
from tests.venues.market import KEYS
from tests.venues.okx import Okx
from tests.venues.tws import Tws

VENUES = {"alpaca": Alpaca, "binance": Binance, "bybit": Bybit, "okx": Okx, "ibkr": Tws, "generic": BinanceUs}
SECRETS = {"passphrase": PASSPHRASE, **KEYS}


class Connected:
    """In an order, `X` is the venue's usual instrument, whose price is 100."""

    def __init__(self, alice, venue, id):
        self.alice, self.venue, self.id, self.symbol = alice, venue, id, venue.symbol

    def add(self, flags=""):
        line = f"alice-uta account add --id {self.id} {self.venue.flags} --base-url {self.venue.url} {flags}"
        self.added = self.alice(line, secrets=SECRETS)
        return self

    def __call__(self, words, **options):
        return self.alice(f"alice-uta {words} --account {self.id}", **options)

    def commit(self, order):
        return self.alice.commit(self._spelled(order), account=self.id)

    def trade(self, order, code=0):
        """The one operation, as the push shows it."""
        self.pushed = self.alice.push(self.commit(order)["hash"], code)
        return self.pushed["operations"][0]

    def do(self, words, code=0):
        """Commit and push what another staging command makes."""
        return self.alice.push(self.alice(f"alice-uta {words} --message test")["hash"], code)["operations"][-1]

    def refuses(self, order, code=4):
        return self.alice.fails(code, place(self._spelled(order), self.id))["message"]

    def shown(self):
        """The operation of the last trade, as it stands now."""
        return self.alice(f"alice-uta git show --hash {self.pushed['hash']}")["operations"][0]

    def held(self):
        return self.alice.held(self.id)

    def working(self):
        return self("order list --limit 999")["orders"]

    def exits(self):
        """Each working order's size, and its stop or else its limit."""
        return sorted((each["qty"], each["stop_price"] or each["limit_price"]) for each in self.working())

    def stage(self, order, workspace=None):
        return self.alice(place(self._spelled(order), self.id), workspace=workspace)

    def ledger(self):
        return (self.alice.home / f"trading/{self.id}/ledger.jsonl").read_text()

    def restart(self):
        self.alice.restart()
        self.alice("alice unlock")

    def move(self, price):
        self.venue.move(self.symbol, price)

    def fill(self, qty):
        self.venue.fill(self.venue.tickets[-1], Decimal(qty))

    def _spelled(self, order):
        return " ".join(self.symbol if word == "X" else word for word in order.split())


class Simulated(Connected):
    def __init__(self, alice):
        self.alice, self.id, self.symbol = alice, "sim", "AAPL"
        alice.set_passphrase()
        self.move(100)

    def move(self, price):
        self.alice.price(self.symbol, price)

    def fill(self, qty):
        limit = self.working()[0]["limit_price"]
        self.alice(f"alice-uta sim price --alice-id sim:{self.symbol} --price {limit} --volume {qty}")
