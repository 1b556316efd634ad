from typing import Annotated

from alice_cli.brief.gathering import Briefing
from alice_cli.brief.view import Brief
from gateway.api import FOLLOWS, READ, Call, about, command


@command(effect=READ, time=FOLLOWS)
def brief(
    call: Call,
    briefing: Briefing,
    peek: Annotated[bool, about("Do not count this as a look, so the next brief shows the same fills.")] = False,
) -> Brief:
    """Show the morning in under 4 KB: equity, the day's P&L, new fills, approvals, limits, news, earnings, failures.

    Fills and failed runs are those since the caller's last brief. News and earnings are for what is held or tracked.
    A part that cannot be had is named under `unavailable`.
    """
    return briefing.brief(call, peek=peek)
