"""The providers, what each needs, and how each words its refusals."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gateway.api import AliceError
from gateway.api.errors import NoData, NoKey, RateLimited, UnknownSymbol

SET_CONTACT = 'alice config set --key providers.contact --value "Your Name you@example.com"'


class Provider(NamedTuple):
    """`refusals` are patterns of the messages that its library raises under one class, with what each means."""

    covers: str
    key_from: str | None = None
    refusals: Mapping[str, type[AliceError]] = {}
    look_up: str = "alice market search --query NAME"


PROVIDERS = {
    "bls": Provider(
        "US prices, jobs and wages",
        "https://data.bls.gov/registrationEngine/",
        {
            "key provided by the User is invalid": NoKey,
            "daily threshold": RateLimited,
            "Series does not exist|Invalid Series": UnknownSymbol,
            "No data found": NoData,
        },
        "traderhub economy bls-search --survey cpi --query WORDS",
    ),
    "cboe": Provider(
        "Cboe's indices",
        None,
        {"ConstituentsQueryParams|literal_error": UnknownSymbol},
        "traderhub index search --query UK",
    ),
    "deribit": Provider("crypto futures and options"),
    "ecb": Provider(
        "exchange rates, euro area payments", None, {"No (exchange rate|balance of payments) data": NoData}
    ),
    "eia": Provider(
        "energy",
        "https://www.eia.gov/opendata/register.php",
        {"API_KEY_(INVALID|MISSING|DISABLED)": NoKey, "No data returned|No objects to concatenate": NoData},
    ),
    "federal_reserve": Provider("US rates, holdings, dealers, FOMC papers"),
    "finra": Provider("US short interest"),
    "fred": Provider(
        "economic series",
        "https://fredaccount.stlouisfed.org/apikeys",
        {"variable api_key": NoKey, "series does not exist": UnknownSymbol},
        "traderhub economy fred-search --query WORDS",
    ),
    "imf": Provider(
        "ports and chokepoints",
        None,
        {"Invalid port_code": UnknownSymbol, "No data found|returned empty": NoData},
        "traderhub shipping port-search --query NAME",
    ),
    "nasdaq": Provider("US calendars, the list of ETFs"),
    "oecd": Provider("the large economies"),
    "sec": Provider(
        "US statements, filings, insiders, fund holdings",
        None,
        {
            "find CIK|CIK not found|Fund not found": UnknownSymbol,
            "traffic limit": RateLimited,
            "No Form 4 data|No N-Port records|HTTP 404": NoData,
        },
    ),
    "yahoo": Provider("companies, funds and futures worldwide"),
}


def store_key(provider: str, gap: str = " ") -> str:
    return f"get a free key at {PROVIDERS[provider].key_from} then:{gap}alice secret set --name {provider}"


def refusal(provider: str, said: str, subject: str) -> AliceError | None:
    """What a provider meant, where its words are known. They are not repeated, since some quote the key."""
    known = PROVIDERS[provider]
    kind = next((kind for pattern, kind in known.refusals.items() if re.search(pattern, said)), None)
    return explained(provider, kind, subject) if kind else None


def explained(provider: str, kind: type[AliceError], subject: str) -> AliceError:
    if kind is NoKey:
        return NoKey(f"{provider} refused the key", store_key(provider))
    if kind is RateLimited:
        return RateLimited(f"{provider} is limiting the rate of requests", "try again later")
    if kind is UnknownSymbol:
        return UnknownSymbol(
            f"{provider} does not know {subject.partition(' from ')[0]}",
            f"look it up with: {PROVIDERS[provider].look_up}",
        )
    return NoData(f"{provider} has no data for {subject}")
