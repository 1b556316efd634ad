"""Trading's part of `alice doctor`."""

import contextlib
from collections.abc import Iterator

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from gateway.api import AliceError, Damaged, Refused, Services, Unavailable
from gateway.api.health import Finding
from gateway.storage.vault import Vault


def check(services: Services) -> Iterator[Finding]:
    vault = services.get(Vault)
    if not vault.has_passphrase:
        detail = "none is set, so any program that you run can approve simulated trades"
        yield Finding(status="note", check="passphrase", detail=detail, fix="alice passphrase set")
    elif vault.is_locked:
        yield Finding(status="note", check="passphrase", detail="accounts with keys are locked", fix="alice unlock")
    for account in services.get(AccountRegistry).accounts():
        yield from _account(account)


def _account(account: Account) -> Iterator[Finding]:
    name = f"account {account.id}"
    try:
        count = account.ledger.verify()
    except Damaged as error:
        yield Finding.of(name, error, account.ledger.repair_hint)
        return
    with account.ledger.reading() as recorded:
        halt, unknown = recorded.halt, recorded.having("unknown")
    try:
        account.broker.holdings()
        yield Finding(check=name, detail=f"{account.mode}; {count} records, chain intact")
    except AliceError as error:
        yield Finding.of(name, error).but(status="note" if error.code == "locked" else "problem")
    if halt:
        yield Finding(
            status="note",
            check=name,
            detail=f"halted by {halt.by}",
            fix=f"alice-uta account resume --account {account.id}",
        )
    for entry in unknown:
        yield Finding(
            status="problem", check=name, detail=f"the outcome of {entry.hash} is unknown", fix="alice-uta git sync"
        )
    for rule in account.settings.guards if account.mode == "sim" or not account.is_locked else ():
        with contextlib.suppress(Unavailable, Refused):
            if rule.symbol and not account.knows(rule.symbol):
                fix = f"alice-uta guard remove --account {account.id} --type {rule.type} --symbol {rule.symbol}"
                yield Finding(
                    status="problem", check=name, detail=f'a guard is on "{rule.symbol}", which is not traded', fix=fix
                )
