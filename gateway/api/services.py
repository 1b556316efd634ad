"""Long-lived objects, each built once, on first use, from the types that its constructor asks for."""

import logging
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

T = TypeVar("T")

log = logging.getLogger(__name__)


class Service:
    """A parameter of this type, on a command or on another service, is supplied and not typed by the user."""

    def close(self) -> None:
        """Called when the gateway stops, newest service first."""


class Home(Service):
    """ALICE_HOME, and the read-only defaults that ship with Alice."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @staticmethod
    def shipped(name: str) -> Path:
        """A path under `skills/` or `data/`, which are beside the package in a checkout and inside it in a wheel."""
        package = Path(__file__).parents[1]
        return (package.parent if (package.parent / "pyproject.toml").exists() else package) / name

    def overridable(self, name: str) -> Path:
        """The user's `config/<name>` where there is one, and otherwise the shipped `data/<name>`."""
        own = self / "config" / name
        return own if own.exists() else self.shipped(f"data/{name}")


class Clock(Service):
    def now(self) -> datetime:
        return datetime.now(UTC)


class Services(Service):
    """`providers` builds what a constructor cannot, such as a port that another domain fills.

    It is keyed by dotted class name, so that wiring a domain does not import it.
    """

    def __init__(self, *given: Service, providers: Mapping[str, Callable[["Services"], Any]] | None = None) -> None:
        self._providers = providers or {}
        self._built: dict[type, Any] = {Services: self}
        self._building: dict[type, threading.RLock] = {}
        for service in given:
            self.add(service)

    def add(self, service: Service) -> None:
        """Use this object for its class and for each service class that it extends."""
        for kind in type(service).__mro__:
            if issubclass(kind, Service) and kind is not Service:
                self._built[kind] = service

    def get(self, kind: Callable[..., T]) -> T:
        assert isinstance(kind, type)
        if kind not in self._built:
            with self._building.setdefault(kind, threading.RLock()):
                if kind not in self._built:
                    self._built[kind] = self._build(kind)
        service: T = self._built[kind]
        return service

    def _build(self, kind: type) -> Any:
        if provider := self._providers.get(f"{kind.__module__}.{kind.__qualname__}"):
            return provider(self)
        needs = get_type_hints(kind.__init__)  # type: ignore[misc]
        return kind(**{name: self.get(need) for name, need in needs.items() if is_service(need)})

    def close(self) -> None:
        for service in reversed({id(built): built for built in self._built.values()}.values()):
            if service is not self and isinstance(service, Service):
                try:
                    service.close()
                except Exception:
                    log.exception("could not close %s", type(service).__name__)


def is_service(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Service)
