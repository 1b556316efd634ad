"""Brings the feeds into the archive: when asked, and in the background as the `__news__` job."""

import contextlib
import queue
import threading
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from alice_cli.news.feeds import Feed, Feeds, Health
from alice_cli.news.item import Story, one_line
from alice_cli.news.settings import NewsSettings
from alice_cli.web.addresses import host_of, is_loopback, require_online
from gateway.api.errors import AliceError, Unavailable
from gateway.api.services import Clock, Service, Services
from gateway.fetching.workers import Worker
from gateway.runtime.jobs import Scheduler, back_off
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.config import Config
from gateway.storage.events import Events

if TYPE_CHECKING:
    from alice_cli.news.archive import Archive

JOB, LANE = "__news__", "news"
AT_ONCE = 16
PARSING_SECONDS = 90

Answer = dict[str, Any] | AliceError


class Collector(Service):
    def __init__(
        self, services: Services, feeds: Feeds, config: Config, clock: Clock, events: Events, lifecycle: Lifecycle
    ) -> None:
        self._services, self._feeds, self._config = services, feeds, config
        self._clock, self._events, self._lifecycle = clock, events, lifecycle
        self._pruned: datetime | None = None

    def schedule(self, scheduler: Scheduler) -> None:
        scheduler.every(JOB, timedelta(minutes=1), self._turn)

    def fetch(self, feeds: Sequence[Feed]) -> dict[Feed, Health]:
        """Side by side. A feed's validators are kept only once its items are, so a crash loses none."""
        outcome: dict[Feed, Health] = {}
        for start in range(0, len(feeds), 4 * AT_ONCE):
            answers = self._ask(feeds[start : start + 4 * AT_ONCE])
            brought = [answer["stories"] for answer in answers.values() if isinstance(answer, dict)]
            stories = [Story.model_validate(story) for some in brought for story in some]
            added = self._archive().add_counting(stories) if stories else {}
            health = {feed: self._health(feed, answer, added.get(feed.name, 0)) for feed, answer in answers.items()}
            self._feeds.note({feed: health[feed] for feed in filter(self._may_ask, health)})
            outcome |= health
        return outcome

    def _turn(self) -> None:
        settings, now, health = self._config.get(NewsSettings), self._clock.now(), self._feeds.health()

        def is_due(feed: Feed) -> bool:
            last = health.get(feed.url)
            return not last or abs(now - last.checked) >= max(settings.every, back_off(last.failures))

        if settings.collect:
            self.fetch([feed for feed in self._feeds.all() if self._may_ask(feed) and is_due(feed)])
        if settings.keep and (not self._pruned or abs(now - self._pruned) >= timedelta(days=1)):
            self._archive().prune()
            self._pruned = now

    def _may_ask(self, feed: Feed) -> bool:
        return not self._lifecycle.offline or is_loopback(host_of(feed.url))

    def _archive(self) -> "Archive":
        """Loaded late, since a gateway with no news to store has no need of numpy."""
        from alice_cli.news.archive import Archive

        return self._services.get(Archive)

    def _ask(self, feeds: Sequence[Feed]) -> dict[Feed, Answer]:
        """A stop of the gateway does not wait for slow feeds."""
        arrivals, turns = queue.SimpleQueue[tuple[Feed, Answer]](), threading.Semaphore(AT_ONCE)

        def ask(feed: Feed) -> None:
            answer: Answer = AliceError("it failed unexpectedly; see the gateway's log")
            try:
                with turns:
                    answer = self._answer(feed)
            except AliceError as error:
                answer = error
            finally:
                arrivals.put((feed, answer))

        for feed in feeds:
            threading.Thread(target=ask, args=(feed,), name=JOB, daemon=True).start()
        answers: dict[Feed, Answer] = {}
        while len(answers) < len(set(feeds)):
            self._require_running()
            with contextlib.suppress(queue.Empty):
                answers.update([arrivals.get(timeout=0.2)])
        return {feed: answers[feed] for feed in feeds}

    def _require_running(self) -> None:
        if self._lifecycle.stopping.is_set():
            raise Unavailable("the gateway is stopping", "run the command again", code="stopping")

    def _answer(self, feed: Feed) -> dict[str, Any]:
        require_online(host_of(feed.url))
        self._require_running()
        settings, last = self._config.get(NewsSettings), self._feeds.health().get(feed.url)
        seconds = settings.deadline.total_seconds()
        asked: dict[str, Any] = {"url": feed.url, "source": feed.name, "validators": last.validators if last else {}}
        asked |= {"seconds": seconds, "megabytes": settings.max_feed_mb}
        worker = self._services.get(Worker)
        return dict(worker.run(LANE, "alice_cli.news.reading.feed:fetch", asked, seconds + PARSING_SECONDS))

    def _health(self, feed: Feed, answer: Answer, added: int) -> Health:
        now = self._clock.now()
        if isinstance(answer, dict):
            return Health(checked=now, succeeded=now, added=added, validators=answer["validators"])
        last = self._feeds.health().get(feed.url) or Health(checked=now)
        if not last.failures and self._may_ask(feed):
            self._events.announce("news.feed-failed", feed=feed.name, code=answer.code)
        return last.but(checked=now, added=None, failures=last.failures + 1, error=one_line(answer.message))
