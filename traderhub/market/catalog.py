"""Finding a symbol: in the list that ships, the imported ones, directories kept for a week, and last a live search."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from difflib import get_close_matches
from typing import Literal, NamedTuple

from gateway.api import AliceError, BadInput, Clock, Home, NotFound, Service
from gateway.fetching.fetcher import Fetched, Fetcher, Request
from gateway.fetching.providers import ProviderSettings
from gateway.storage.config import Config
from traderhub.market.bars.folder import Imports
from traderhub.market.instruments import identify
from traderhub.market.settings import MarketSettings
from traderhub.market.sources import IMPORTED, source_named

BUILT_IN = "built-in"
DIRECTORIES_LAST = timedelta(days=7)

Strength = Literal["exact", "words", "part", "near"]
_STRENGTHS: tuple[Strength, ...] = ("exact", "words", "part", "near")
_LEGAL_FORMS = re.compile(r"^the | (inc|corp|corporation|co|company|ltd|limited|plc|sa|se|ag|nv|com|holdings?|group)\b")


class CatalogEntry(NamedTuple):
    symbol: str
    name: str
    kind: str
    source: str
    names: str  # each thing that it is called, between bars: |aapl|apple|


class Found(NamedTuple):
    candidates: list[tuple[CatalogEntry, Strength]]
    as_of: datetime
    failures: list[AliceError]

    @property
    def certain(self) -> str | None:
        exact = [entry.symbol for entry, strength in self.candidates if strength == "exact"]
        return exact[0] if len(exact) == 1 else None


class Catalog(Service):
    def __init__(self, home: Home, clock: Clock, config: Config, fetcher: Fetcher, imports: Imports) -> None:
        self._clock, self._config, self._fetcher, self._imports = clock, config, fetcher, imports
        with home.shipped("data/symbols.csv").open(encoding="utf-8") as file:
            rows = csv.DictReader(file)
            self._shipped = [_entry(BUILT_IN, row["symbol"], row["name"], row["kind"], row["aliases"]) for row in rows]
        self._directories: dict[str, tuple[datetime, list[CatalogEntry]]] = {}

    def search(self, query: str, kind: str | None = None, *, imported: bool = True) -> Found:
        """Nothing is fetched where what is at hand has an exact match."""
        now, directories = self._clock.now(), self._requests()
        own = [_entry(IMPORTED, symbol, "", identify(symbol).kind) for symbol in self._imports.symbols() if imported]
        listed = [entry for request in directories for entry in self._listed(request)]
        found = _ranked(query, kind, [*own, *self._shipped, *listed])
        if found and found[0][1] == "exact":
            return Found(found, self._dated(found, now), [])
        lookup = Request("yahoo", source_named("yahoo").function("search"), {"query": query}, timedelta(days=1))
        due = [request for request in directories if now - self._when(request, now) >= DIRECTORIES_LAST]
        outcomes = self._fetcher.gather([lookup, *due])
        suggested = _entries("yahoo", outcomes[0]) if isinstance(outcomes[0], Fetched) else []
        listed = [entry for request in directories for entry in self._listed(request, again=request in due)]
        everything = [*own, *self._shipped, *listed, *suggested]
        found = _ranked(query, kind, everything, suggested) or _near(query, kind, everything)
        failures = [each for each in outcomes if isinstance(each, AliceError) and not isinstance(each, NotFound)]
        return Found(found, self._dated(found, now), failures)

    def _requests(self) -> list[Request]:
        """The SEC's list is the fullest, but it asks who is calling."""
        crypto = [source_named(name) for name in self._config.get(MarketSettings).quotes.crypto if "ccxt:" in name]
        requests = [
            Request(source.provider, source.function("directory"), source.options, DIRECTORIES_LAST)
            for source in (source_named("cboe"), *crypto[:1])
        ]
        if contact := self._config.get(ProviderSettings).contact:
            sec = "traderhub.sources.worker.sec:directory"
            requests.insert(0, Request("sec", sec, {}, DIRECTORIES_LAST, {"contact": contact}))
        return requests

    def _listed(self, request: Request, *, again: bool = False) -> list[CatalogEntry]:
        if (again or request.provider not in self._directories) and (kept := self._fetcher.kept(request)):
            self._directories[request.provider] = kept.at, _entries(request.provider, kept)
        return self._directories[request.provider][1] if request.provider in self._directories else []

    def _when(self, request: Request, now: datetime) -> datetime:
        return self._directories.get(request.provider, (now - DIRECTORIES_LAST,))[0]

    def _dated(self, found: Sequence[tuple[CatalogEntry, Strength]], now: datetime) -> datetime:
        sources = {entry.source for entry, _ in found}
        return min((at for source, (at, _) in self._directories.items() if source in sources), default=now)


def _entries(source: str, fetched: Fetched) -> list[CatalogEntry]:
    entries = []
    for symbol, name, kind in fetched.value:
        try:
            entries.append(_entry(source, identify(symbol).symbol, name, kind))
        except BadInput:
            continue
    return entries


def _entry(source: str, symbol: str, name: str, kind: str, aliases: str = "") -> CatalogEntry:
    names = "|".join(filter(None, map(_plain, (symbol, name, *aliases.split("|")))))
    return CatalogEntry(symbol, name, kind, source, f"|{names}|")


def _plain(text: str) -> str:
    """Without case, accents, punctuation or a legal form: Nestlé S.A. is nestle."""
    letters = re.sub(r"[\u0300-\u036f.'’&]", "", unicodedata.normalize("NFKD", text.casefold().replace(".com", "")))
    return _LEGAL_FORMS.sub("", " ".join(re.findall(r"[^\W_]+", letters)))


def _ranked(
    query: str, kind: str | None, entries: Iterable[CatalogEntry], suggested: Sequence[CatalogEntry] = ()
) -> list[tuple[CatalogEntry, Strength]]:
    """The symbol itself, then a whole name, then all of the words, then parts of them. A symbol is listed once."""
    symbol, plain = _as_symbol(query), _plain(query)
    words, whole = plain.split(), f"|{plain}|"
    longest = max(words, key=len, default="\0")
    starts = [re.compile(rf"[| ]{re.escape(word)}") for word in words]
    ranks: list[tuple[int, int, CatalogEntry]] = []
    for entry in [entry for entry in entries if longest in entry.names or entry.symbol == symbol]:
        if entry.symbol == symbol or (whole in entry.names and _plain(entry.symbol) != plain):
            ranks.append((0, entry.symbol != symbol, entry))
        elif all(start.search(entry.names) for start in starts):
            ranks.append((1, 0, entry))
        elif (len(plain) > 2 or not plain.isascii()) and all(word in entry.names for word in words):
            ranks.append((2, 0, entry))
    best: dict[str, tuple[CatalogEntry, Strength]] = {}
    for rank, _, entry in (*sorted(ranks, key=lambda ranked: ranked[:2]), *((3, 0, entry) for entry in suggested)):
        if kind in (None, entry.kind):
            first, strength = best.setdefault(entry.symbol, (entry, _STRENGTHS[rank]))
            best[entry.symbol] = first._replace(name=first.name or entry.name), strength
    return list(best.values())


def _near(query: str, kind: str | None, entries: Iterable[CatalogEntry]) -> list[tuple[CatalogEntry, Strength]]:
    """For a slip of the keyboard, which is seldom in the first letter."""
    plain = _plain(query)
    fitting = (entry for entry in entries if f"|{plain[:1]}" in entry.names and kind in (None, entry.kind))
    named = {name: entry for entry in reversed(list(fitting)) for name in entry.names.split("|") if name}
    close = (named[name] for name in get_close_matches(plain, named, n=8, cutoff=0.75))
    return [(entry, "near") for entry in {entry.symbol: entry for entry in close}.values()]


def _as_symbol(query: str) -> str | None:
    try:
        return identify(query).symbol
    except BadInput:
        return None
