"""What the analysis commands' arguments and results share."""

from decimal import Decimal
from typing import Annotated

from gateway.api import about
from gateway.api.sourced import Sourced
from traderhub.market.bars.series import exact


class Studied(Sourced):
    warning: Annotated[str | None, about("Something odd about the bars, such as a hundredfold step.")] = None


def percent(fraction: float | None) -> Decimal | None:
    return None if fraction is None else exact(fraction * 100)
