"""News as an issue's trigger asks for it. The archive needs numpy, so it loads with the first question."""

from typing import TYPE_CHECKING

from gateway.api import Page, Service, Services

if TYPE_CHECKING:
    from alice_cli.news.item import Item


class NewsWatch(Service):
    def __init__(self, services: Services) -> None:
        self._services = services

    def check(self, pattern: str) -> None:
        from alice_cli.news.patterns import compiled

        compiled(pattern)

    def matching(self, pattern: str, after_id: int, page: Page) -> tuple[list["Item"], int]:
        """A page of the items that came after that one, and how many there are."""
        from alice_cli.news.archive import Archive
        from alice_cli.news.query import Query

        return self._services.get(Archive).search(Query(pattern, after_id=after_id), page)
