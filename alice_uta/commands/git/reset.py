from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.git import StagedLine, git, staging_in
from alice_uta.orders import staging
from alice_uta.views.base import AccountsResult, framing
from gateway.api import ANYONE, WRITE, Call, NotFound, about

_DROPPED = "No longer staged."


class Unstaged(AccountsResult):
    unstaged: list[StagedLine]


@git.command(effect=WRITE, caller=ANYONE, example="--index 2")
def reset(
    call: Call,
    registry: AccountRegistry,
    index: Annotated[int | None, about("Only this operation, numbered from 1 as `git status` shows.", ge=1)] = None,
    account: AccountFilter = None,
) -> Unstaged:
    """Drop what you have staged. Commits and orders are not touched."""
    if index is None:
        survey = registry.survey(account, lambda one: staging.unstage(one, call.author))
        lines = [StagedLine.of(one, *pair) for one, dropped in survey.answers for pair in enumerate(dropped)]
        return Unstaged(unstaged=lines, note=_DROPPED if lines else "Nothing was staged.", **framing(survey, lines))
    holder = staging_in(call, registry, account)
    if not holder or not (dropped := staging.unstage(holder, call.author, index - 1)):
        raise NotFound(f"no operation {index} is staged", "see: alice-uta git status")
    return Unstaged(unstaged=[StagedLine.of(holder, index - 1, dropped[0])], mode=holder.mode, note=_DROPPED)
