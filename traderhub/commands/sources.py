from typing import Annotated

from gateway.api import DETAIL, READ, Moment, Result, Row, about, command
from gateway.fetching.providers import Providers, ProviderSettings
from gateway.storage.config import Config
from gateway.storage.secrets import Secrets
from traderhub.settings import HubSettings
from traderhub.sources.catalog import PROVIDERS, SET_CONTACT, store_key


class Source(Row):
    provider: str
    key: Annotated[str, about("not needed, stored or missing. The SEC's is your contact.")]
    health: Annotated[str, about("ok or failed, by the last fetch; or unused.")]
    calls_today: int
    budget: int
    problem: str | None
    covers: Annotated[str | None, DETAIL]
    last_success: Annotated[Moment | None, DETAIL]


class Sources(Result):
    server: str | None
    sources: list[Source]


@command(effect=READ)
def sources(config: Config, secrets: Secrets, providers: Providers) -> Sources:
    """List the data providers, with the key, the health and today's calls of each. Nothing is fetched."""
    stored = {*secrets.names(), *(["sec"] if config.get(ProviderSettings).contact else [])}
    needs = {name: store_key(name, "\n  ") for name, known in PROVIDERS.items() if known.key_from}
    needs["sec"] = f"say who is calling with:\n  {SET_CONTACT}"
    rows = []
    for name in sorted({*PROVIDERS, *providers.asked()}):
        health = providers.health(name)
        source = Source(
            provider=name,
            key="not needed" if name not in needs else "stored" if name in stored else "missing",
            health="failed" if health.problem else "ok" if health.last_success else "unused",
            calls_today=health.calls,
            budget=providers.budget(name),
            problem=health.problem,
            covers=PROVIDERS[name].covers if name in PROVIDERS else None,
            last_success=health.last_success,
        )
        rows.append(source)
    note = "\n".join(f"{name}: {step}" for name, step in needs.items() if name not in stored)
    return Sources(server=config.get(HubSettings).server, sources=rows, note=note or None)
