"""Countries by name, as the codes that the OECD uses."""

import re

from gateway.api import BadInput, did_you_mean

LARGE = {
    "USA": "United States", "CHN": "China", "DEU": "Germany", "JPN": "Japan", "IND": "India",
    "GBR": "United Kingdom", "FRA": "France", "ITA": "Italy", "CAN": "Canada", "BRA": "Brazil",
}  # fmt: skip
_CODES = {name.lower(): code for code, name in LARGE.items()} | {
    "us": "USA", "uk": "GBR", "argentina": "ARG", "australia": "AUS", "austria": "AUT", "belgium": "BEL",
    "chile": "CHL", "colombia": "COL", "czechia": "CZE", "denmark": "DNK", "euro area": "EA20", "finland": "FIN",
    "greece": "GRC", "hungary": "HUN", "indonesia": "IDN", "ireland": "IRL", "israel": "ISR", "korea": "KOR",
    "south korea": "KOR", "mexico": "MEX", "netherlands": "NLD", "new zealand": "NZL", "norway": "NOR",
    "poland": "POL", "portugal": "PRT", "saudi arabia": "SAU", "south africa": "ZAF", "spain": "ESP", "sweden": "SWE",
    "switzerland": "CHE", "turkey": "TUR", "türkiye": "TUR",
}  # fmt: skip


def code_of(country: str) -> str:
    if code := _CODES.get(re.sub("[-_]", " ", country.lower())):
        return code
    if not re.fullmatch("[A-Z]{3}|G7|G20|OECD|EA[0-9]{2}", country.upper()):
        raise BadInput(
            f'no country "{country[:40]}"{did_you_mean(country, _CODES)}', "give its three-letter code, such as DEU"
        )
    return country.upper()
