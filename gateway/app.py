"""The only module that imports the domains. It names their commands and settings, and hands each what it needs.

Imports sit inside functions, so that a call loads only what it uses.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gateway.api.registry import Registry
from gateway.api.services import Home, Service, Services
from gateway.api.workspaces import Workspaces

if TYPE_CHECKING:
    from alice_uta.ports import BarReader
    from gateway.api.call import Workspace
    from gateway.api.health import Checks
    from gateway.api.tools import Toolbox
    from gateway.storage.config import Config

COMMANDS = {
    "alice": ["gateway.commands", "alice_cli.commands", "alice_workspace.alice_commands"],
    "alice-uta": ["alice_uta.commands"],
    "alice-workspace": ["alice_workspace.commands"],
    "traderhub": ["traderhub.commands"],
}

SECTIONS = {
    "browse": "alice_cli.web.settings:BrowseSettings",
    "news": "alice_cli.news.settings:NewsSettings",
    "accounts": "alice_uta.settings:Accounts",
    "providers": "gateway.api.providers:ProviderSettings",
    "grants": "alice_uta.settings:Grants",
    "trading": "alice_uta.settings:Trading",
    "tools": "gateway.api.tools:ToolSettings",
    "agents": "alice_workspace.settings:Agents",
    "sandbox": "alice_workspace.settings:SandboxSettings",
    "spending": "alice_workspace.spending:SpendingCaps",
}


def _config(services: Services) -> "Config":
    from gateway.storage.config import Config
    from gateway.storage.vault import Vault

    return Config(services.get(Home), services.get(Vault), SECTIONS)


def _workspaces(services: Services) -> Workspaces:
    def make_main() -> "Workspace":
        from alice_workspace.workshop import Workshop

        return services.get(Workshop).main()

    return Workspaces(services.get(Home), make_main)


def _checks(_: Services) -> "Checks":
    import alice_cli.news.health
    import alice_uta.health
    import alice_workspace.health
    from gateway.api.health import Checks

    return Checks([alice_uta.health.check, alice_workspace.health.check, alice_cli.news.health.check])


def _toolbox(services: Services) -> "Toolbox":
    from gateway.api.tools import Toolbox
    from gateway.storage.config import Config
    from gateway.surfaces import tools

    return Toolbox(services.get(Registry), services.get(Config), partial(tools.run, services))


def _bar_reader(_: Services) -> "BarReader":
    from alice_cli.bars.reader import read_bars
    from alice_uta.ports import BarReader

    return BarReader(read_bars)


PROVIDERS: dict[str, Callable[[Services], Any]] = {
    "gateway.api.registry.Registry": lambda services: Registry(services, COMMANDS),
    "gateway.api.workspaces.Workspaces": _workspaces,
    "gateway.api.health.Checks": _checks,
    "gateway.api.tools.Toolbox": _toolbox,
    "gateway.storage.config.Config": _config,
    "alice_uta.ports.BarReader": _bar_reader,
}


def _sync_accounts(services: Services) -> None:
    from alice_uta.syncing import Syncing

    services.get(Syncing).begin()


def _keep_time(services: Services) -> None:
    from gateway.api.jobs import Scheduler

    services.get(Scheduler).keep_time()


def _fill_inbox(services: Services) -> None:
    from alice_workspace.inbox.arrivals import Arrivals
    from gateway.api.lifecycle import Lifecycle

    services.get(Arrivals).follow(services.get(Lifecycle))


def _collect_news(services: Services) -> None:
    from alice_cli.news.collector import Collector
    from gateway.api.jobs import Scheduler

    services.get(Collector).schedule(services.get(Scheduler))


# Each runs once, in a thread of its own, just after the gateway starts.
START_UP: list[Callable[[Services], None]] = [
    _keep_time,
    _collect_news,
    _fill_inbox,
    _sync_accounts,
]


def assemble(home: Path, *given: Service) -> Services:
    """Alice, for one home. Nothing is opened or started until it is asked for."""
    return Services(Home(home), *given, providers=PROVIDERS)
