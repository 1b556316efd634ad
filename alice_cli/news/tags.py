"""Symbols that an item turned out to be about after it was stored, as when two companies' news share a story."""

from collections.abc import Iterable

from pydantic import BaseModel

from gateway.api.values import Value
from gateway.storage.projection import Projection


class Tag(Value):
    id: int
    symbol: str


class _Nothing(BaseModel, defer_build=True):
    pass


class Tags(Projection[_Nothing, Tag]):
    state_type, record_type = _Nothing, Tag
    tables = """
        CREATE TABLE tags (symbol TEXT, id INTEGER, PRIMARY KEY (symbol, id)) WITHOUT ROWID;
        CREATE INDEX tags_by_id ON tags (id);
    """

    def apply(self, record: Tag) -> None:
        self.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", record.symbol, record.id)

    def ids(self, symbols: Iterable[str]) -> list[int]:
        return [id for symbol in symbols for (id,) in self.execute("SELECT id FROM tags WHERE symbol = ?", symbol)]

    def symbols(self, id: int) -> list[str]:
        if not self.journal.path.exists():
            return []
        return [symbol for (symbol,) in self.execute("SELECT symbol FROM tags WHERE id = ?", id)]
