import re
from collections.abc import Callable
from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, AccountName
from alice_uta.core.guard_types import guard_named, installed_guards
from alice_uta.core.verdict import Rule
from alice_uta.reconcile.differences import refresh
from alice_uta.views.base import AccountsListing, riskiest
from alice_uta.views.guards import RuleView
from gateway.api import FOLLOWS, READ, WRITE, BadInput, Call, Group, Listing, NotFound, Row, about, did_you_mean
from gateway.storage.vault import Proof, Vault

guard = Group("The limits that every push is held to.", time=FOLLOWS)

Type = Annotated[str, about("As `guard types` lists them.")]
Symbol = Annotated[str | None, about("For this symbol alone, in place of the account's rule of that type.")]


class Rules(AccountsListing):
    guards: list[RuleView]


class GuardType(Row):
    type: str
    meaning: str


class GuardTypes(Listing):
    types: list[GuardType]


@guard.command(effect=READ, example="--account sim")
def list_(registry: AccountRegistry, account: AccountFilter = None) -> Rules:
    """List the guards that are in force."""
    accounts = registry.accounts(account)
    return Rules(
        guards=[row for one in accounts for row in RuleView.all_of(one)], mode=riskiest(one.mode for one in accounts)
    )


@guard.command(effect=READ)
def types() -> GuardTypes:
    """List the kinds of guard, and what each takes as its value."""
    return GuardTypes(types=[GuardType(type=name, meaning=each.summary) for name, each in installed_guards().items()])


@guard.command(effect=WRITE, example="--account sim --type max-position-size --value 10")
def set_(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    account: AccountName,
    type: Type,
    value: Annotated[str, about("The limit.", max_length=20_000)],
    symbol: Symbol = None,
) -> Rules:
    """Add a guard, or change its limit."""
    holder, kind = registry.account(account), guard_named(type)
    if not kind:
        raise BadInput(f'no guard "{type}"{did_you_mean(type, installed_guards())}', "see: alice-uta guard types")
    if type == "symbol-whitelist":  # ACCOUNT:SYMBOL is how an instrument is named everywhere else
        value = re.sub(rf"(?i)(?<![^,\s]){holder.id}:", "", value)
    try:
        limit = kind.parse(value)
        if doubt := kind.doubt(limit):
            raise ValueError(doubt)
    except ValueError as error:
        raise BadInput(f'--value "{value[:60]}": {error}', f"{type}: {kind.summary}") from None
    for listed in limit if type == "symbol-whitelist" else ():
        holder.as_known(listed)
    rule = Rule(type=type, value=value.strip(), symbol=symbol and holder.as_known(symbol))
    is_new = all(other.type != type for other in holder.settings.guards)
    proof = vault.prove_to_tighten(call) if is_new else vault.prove(call)
    _change(registry, holder, lambda rules: (*_without(rules, type, rule.symbol), rule), proof)
    holder.announce("guard.set", call.caller.name, **dict(rule))
    if type == "max-daily-loss":
        refresh(holder)  # marks the equity that today's loss is measured from
    return list_(registry, holder.id)


@guard.command(effect=WRITE, example="--account sim --type no-short")
def remove(
    call: Call, registry: AccountRegistry, vault: Vault, account: AccountName, type: Type, symbol: Symbol = None
) -> Rules:
    """Remove a guard."""
    holder = registry.account(account)
    symbol, rules = symbol and holder.as_traded(symbol), holder.settings.guards
    if _without(rules, type, symbol) == rules:
        near = did_you_mean(type, {rule.type for rule in rules} - {type})
        raise NotFound(
            f'{holder.id} has no guard "{type}"{f" for {symbol}" if symbol else ""}{near}', "see: alice-uta guard list"
        )
    _change(registry, holder, lambda rules: _without(rules, type, symbol), vault.prove(call))
    holder.announce("guard.removed", call.caller.name, type=type, symbol=symbol)
    return list_(registry, holder.id)


def _without(rules: tuple[Rule, ...], type: str, symbol: str | None) -> tuple[Rule, ...]:
    return tuple(rule for rule in rules if (rule.type, rule.symbol) != (type, symbol))


def _change(
    registry: AccountRegistry,
    account: Account,
    change: Callable[[tuple[Rule, ...]], tuple[Rule, ...]],
    proof: Proof | None,
) -> None:
    registry.configure(account.id, lambda settings: settings and settings.but(guards=change(settings.guards)), proof)
