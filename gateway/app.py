"""The only module that imports the domains. It names their commands and settings, and hands each what it needs.

Imports sit inside functions, so that a call loads only what it uses.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gateway.api.services import Clock, Home, Service, Services
from gateway.api.workspaces import Workspaces
from gateway.runtime.registry import Registry

if TYPE_CHECKING:
    from alice_uta.accounts.account import Account
    from alice_uta.ports import Confinement
    from alice_workspace.issues import ports as issues
    from gateway.api.call import Caller, Workspace
    from gateway.api.health import Checks
    from gateway.runtime.restoring import Restoring
    from gateway.runtime.tools import Toolbox
    from gateway.storage.config import Config
    from traderhub.market.ports import Brokers
    from traderhub.ports import NewsArchive

COMMANDS = {
    "alice": ["gateway.commands", "alice_cli.commands", "alice_workspace.alice_commands"],
    "alice-uta": ["alice_uta.commands"],
    "alice-workspace": ["alice_workspace.commands"],
    "traderhub": ["traderhub.commands"],
}

SECTIONS = {
    "browse": "alice_cli.web.settings:BrowseSettings",
    "news": "alice_cli.news.settings:NewsSettings",
    "market": "traderhub.market.settings:MarketSettings",
    "accounts": "alice_uta.settings:Accounts",
    "providers": "gateway.fetching.providers:ProviderSettings",
    "grants": "alice_uta.settings:Grants",
    "trading": "alice_uta.settings:Trading",
    "portfolio": "alice_uta.settings:Portfolio",
    "traderhub": "traderhub.settings:HubSettings",
    "telegram": "gateway.surfaces.telegram.settings:TelegramSettings",
    "tools": "gateway.runtime.tools:ToolSettings",
    "agents": "alice_workspace.settings:Agents",
    "sandbox": "alice_workspace.settings:SandboxSettings",
    "scheduler": "alice_workspace.runs.settings:SchedulerSettings",
    "heartbeat": "alice_workspace.runs.settings:HeartbeatSettings",
    "chat": "alice_workspace.chat.settings:ChatSettings",
    "spending": "alice_workspace.spending:SpendingCaps",
}


def _config(services: Services) -> "Config":
    from gateway.storage.config import Config

    return Config(services, SECTIONS)


def _workspaces(services: Services) -> Workspaces:
    def make_main() -> "Workspace":
        from alice_workspace.workspaces.provision import Provisioner

        return services.get(Provisioner).main()

    return Workspaces(services.get(Home), make_main)


def _checks(_: Services) -> "Checks":
    import alice_cli.news.health
    import alice_uta.accounts.health
    import alice_workspace.health
    import alice_workspace.runs.health
    from gateway.api.health import Checks

    return Checks(
        [
            alice_uta.accounts.health.check,
            alice_workspace.health.check,
            alice_workspace.runs.health.check,
            alice_cli.news.health.check,
        ]
    )


def _toolbox(services: Services) -> "Toolbox":
    from gateway.runtime.tools import Toolbox
    from gateway.storage.config import Config
    from gateway.surfaces import tools

    return Toolbox(services.get(Registry), services.get(Config), partial(tools.run, services))


def _halt_notes(services: Services) -> Service:
    from gateway.runtime.halt_notes import HaltNotes

    def run(caller: "Caller", words: list[str]) -> int:
        from gateway.surfaces.cli.request import Request
        from gateway.surfaces.cli.shell import Shell

        return Shell(services, caller, Request(words[0], words[1:])).run()

    return HaltNotes(services.get(Home), services.get(Workspaces), run)


def _provider_names(services: Services) -> Service:
    from gateway.fetching.providers import ProviderNames, Providers

    def names() -> set[str]:
        from traderhub.market.sources import provider_names
        from traderhub.sources.catalog import PROVIDERS

        return {*PROVIDERS, *provider_names(), *services.get(Providers).asked()}

    return ProviderNames(names)


def _connectors(services: Services) -> Service:
    from gateway.runtime.connectors import Connectors
    from gateway.surfaces.telegram.connector import Telegram

    return Connectors({"telegram": services.get(Telegram)})


def _restoring(services: Services) -> "Restoring":
    import alice_uta.orders.restoring
    import alice_workspace.runs.restoring
    from gateway.runtime.restoring import Restoring

    precautions = [alice_uta.orders.restoring.make_safe, alice_workspace.runs.restoring.make_safe]
    return Restoring(lambda home: assemble(home, services.get(Clock)), precautions)


def _brokers(services: Services) -> "Brokers":
    from traderhub.market.ports import Brokers

    def account(id: str) -> "Account":
        from alice_uta.accounts.registry import AccountRegistry

        return services.get(AccountRegistry).account(id)

    return Brokers(
        lambda id, symbol: account(id).outside_quote(symbol), lambda id, *bars: account(id).outside_bars(*bars)
    )


def _replays(services: Services) -> Service:
    from gateway.api.replay import Replay, Replays

    def replay(id: str) -> Replay:
        from alice_uta.accounts.registry import AccountRegistry

        return services.get(AccountRegistry).replay(id)

    return Replays(replay)


def _confinement(services: Services) -> "Confinement":
    from alice_uta.ports import Confinement
    from alice_workspace.agents.sandbox import Sandbox

    return Confinement(services.get(Sandbox).gap)


def _issue_commands(services: Services) -> "issues.CommandLine":
    from alice_workspace.issues.ports import CommandLine
    from gateway.surfaces.cli import unattended

    return CommandLine(partial(unattended.check, services), partial(unattended.run, services), unattended.is_halt)


def _tracked_names(services: Services) -> Service:
    from alice_cli.brief.ports import TrackedNames
    from alice_workspace.tracking.register import Register
    from gateway.api.results import Page

    register = services.get(Register)
    return TrackedNames(lambda count: {each.name: each.type for each in register.search("", None, Page(count))[0]})


def _hub_archive(services: Services) -> "NewsArchive":
    from alice_cli.news.archive import Archive
    from alice_cli.news.item import Story
    from traderhub.ports import NewsArchive

    return NewsArchive(lambda stories: services.get(Archive).add(map(Story.model_validate, stories)))


PROVIDERS: dict[str, Callable[[Services], Any]] = {
    "gateway.runtime.registry.Registry": lambda services: Registry(services, COMMANDS),
    "gateway.api.workspaces.Workspaces": _workspaces,
    "gateway.runtime.connectors.Connectors": _connectors,
    "gateway.runtime.halt_notes.HaltNotes": _halt_notes,
    "gateway.fetching.providers.ProviderNames": _provider_names,
    "gateway.api.replay.Replays": _replays,
    "gateway.api.health.Checks": _checks,
    "gateway.runtime.restoring.Restoring": _restoring,
    "gateway.runtime.tools.Toolbox": _toolbox,
    "gateway.storage.config.Config": _config,
    "alice_cli.brief.ports.TrackedNames": _tracked_names,
    "traderhub.ports.NewsArchive": _hub_archive,
    "alice_uta.ports.Confinement": _confinement,
    "alice_workspace.issues.ports.CommandLine": _issue_commands,
    "traderhub.market.ports.Brokers": _brokers,
}


def _sync_accounts(services: Services) -> None:
    from alice_uta.orders.syncing import Syncing

    services.get(Syncing).begin()


def _keep_snapshots(services: Services) -> None:
    from alice_uta.reports.schedule import keep_snapshots

    keep_snapshots(services)


def _keep_time(services: Services) -> None:
    from gateway.runtime.jobs import Scheduler

    services.get(Scheduler).keep_time()


def _fill_inbox(services: Services) -> None:
    from alice_workspace.inbox.arrivals import Arrivals
    from gateway.runtime.lifecycle import Lifecycle

    services.get(Arrivals).follow(services.get(Lifecycle))


def _deliver(services: Services) -> None:
    from alice_workspace.chat.delivery import Delivery
    from gateway.runtime.jobs import Scheduler

    services.get(Delivery).schedule(services.get(Scheduler))


def _listen_to_telegram(services: Services) -> None:
    from gateway.surfaces.telegram.connector import Telegram

    services.get(Telegram).listen()


def _collect_news(services: Services) -> None:
    from alice_cli.news.collector import Collector
    from gateway.runtime.jobs import Scheduler

    services.get(Collector).schedule(services.get(Scheduler))


def _watch_issues(services: Services) -> None:
    from alice_workspace.runs.dispatcher import watch

    watch(services)


# Each runs once, in a thread of its own, just after the gateway starts.
START_UP: list[Callable[[Services], None]] = [
    _keep_time,
    _watch_issues,
    _collect_news,
    _keep_snapshots,
    _fill_inbox,
    _deliver,
    _listen_to_telegram,
    _sync_accounts,
]


def assemble(home: Path, *given: Service) -> Services:
    """Alice, for one home. Nothing is opened or started until it is asked for."""
    return Services(Home(home), *given, providers=PROVIDERS)
