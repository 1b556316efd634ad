from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry, ask_all
from alice_uta.commands.account import OneOrAll
from alice_uta.commands.account import account as group
from alice_uta.orders import halting
from alice_uta.views.base import AccountsResult, riskiest
from alice_uta.views.orders import OrderView
from gateway.api import ANYONE, EXECUTE, AliceError, Call, Text, Unavailable, about


class Halt(AccountsResult):
    halted: tuple[str, ...]
    orders: list[OrderView]
    left: Annotated[list[OrderView], about("Entries that still work, because their cancel would remove a stop.")]


@group.command(effect=EXECUTE, caller=ANYONE, example='--cancel-open --reason "prices look wrong"')
def halt(
    call: Call,
    registry: AccountRegistry,
    account: OneOrAll = None,
    cancel_open: Annotated[bool, about("Also cancel working entries. Stops and other exits stay.")] = False,
    reason: Annotated[Text | None, about("Why, for the owner.")] = None,
) -> Halt:
    """Refuse all new risk until the owner resumes. Anyone may halt; cancels and exits still go through."""
    survey = registry.survey(
        account, lambda one: halting.halt(one, call.caller.name, reason), patient=True, unused_too=True
    )
    halted, failures = [one for one, _ in survey.answers], [f"NOT halted: {failure}" for failure in survey.failures]

    def cancel(one: Account) -> halting.Stopped:
        try:
            return halting.cancel_entries(one, call.caller.name)
        except AliceError as error:
            failures.append(f"{one.id}: its orders may still be working: {error.message}")
            return halting.Stopped([], [])

    stopped = ask_all(halted if cancel_open else [], cancel, patient=True).answers
    orders = [OrderView.of(one, order) for one, each in stopped for order in each.cancelled]
    left = [OrderView.of(one, order) for one, each in stopped for order in each.left]
    spared = f"Left working, since a cancel would remove a stop: {', '.join(each.order_id for each in left)}. "
    failures += [
        f"the cancel of {order.order_id} is not confirmed"
        for order in orders
        if order.status in ("submitted", "partial")
    ]
    result = Halt(
        halted=tuple(one.id for one in halted),
        orders=orders,
        left=left,
        mode=riskiest(one.mode for one in halted),
        incomplete=tuple(failures),
        note=spared * bool(left) + "The owner can resume with: alice-uta account resume",
    )
    if failures:
        message = f"halted {'only ' * bool(survey.failures)}{', '.join(result.halted)}; {'; '.join(failures)}"
        hint = "see: alice doctor, then halt again" if survey.failures else "see: alice-uta order list"
        raise Unavailable(message, hint, result=result)
    return result
