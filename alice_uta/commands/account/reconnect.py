from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import WhichAccount
from alice_uta.commands.account import Reached
from alice_uta.commands.account import account as group
from alice_uta.reconcile.differences import sync
from gateway.api import WRITE


@group.command(effect=WRITE, example="--account alpaca-paper")
def reconnect(registry: AccountRegistry, account: WhichAccount = None) -> Reached:
    """Drop an account's connection and its list of instruments, connect again, and sync."""
    one = registry.sole_account(account)
    with one.exclusive():
        one.disconnect()
        sync(one, with_positions=True)
    return Reached(account=one.id, mode=one.mode, read_only=one.settings.read_only, note=f"{one.id} answers.")
