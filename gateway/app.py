"""The only module that imports the domains. It names their commands and settings, and hands each what it needs.

Imports sit inside functions, so that a call loads only what it uses.
"""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gateway.api.services import Clock, Home, Service, Services
from gateway.api.workspaces import Workspaces
from gateway.runtime.registry import Registry

if TYPE_CHECKING:
    from alice_uta.accounts.account import Account
    from alice_uta.ports import BarReader, Confinement, MarketData
    from alice_workspace.issues import ports as issues
    from gateway.api.call import Caller, Workspace
    from gateway.api.health import Checks
    from gateway.runtime.restoring import Restoring
    from gateway.runtime.tools import Toolbox
    from gateway.storage.config import Config
    from traderhub.market.ports import Brokers
    from traderhub.ports import NewsArchive, Prices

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


def _bar_reader(_: Services) -> "BarReader":
    from alice_uta.ports import BarReader
    from traderhub.market.bars.reader import read_bars

    return BarReader(partial(read_bars, above_zero=True))


def _market_data(services: Services) -> "MarketData":
    from alice_uta.ports import MarketData
    from traderhub.market.feed import Feed

    feed = services.get(Feed)
    return MarketData(
        feed.daily,
        feed.quotes,
        feed.rate,
        feed.bars_since,
        feed.actions_since,
        feed.hours,
        feed.search,
        feed.is_well_known,
    )


def _brokers(services: Services) -> "Brokers":
    from traderhub.market.ports import Brokers

    def account(id: str) -> "Account":
        from alice_uta.accounts.registry import AccountRegistry

        return services.get(AccountRegistry).account(id)

    return Brokers(
        lambda id, symbol: account(id).outside_quote(symbol), lambda id, *bars: account(id).outside_bars(*bars)
    )


def _confinement(services: Services) -> "Confinement":
    from alice_uta.ports import Confinement
    from alice_workspace.agents.sandbox import Sandbox

    return Confinement(services.get(Sandbox).gap)


def _issue_conditions(services: Services) -> "issues.Conditions":
    from alice_workspace.issues.ports import Conditions

    def analysis() -> Any:  # numpy loads with the first `if`, and not with the scheduler
        from alice_cli.analysis import conditions

        return services.get(conditions.Conditions)

    return Conditions(lambda script: analysis().check(script), lambda script: analysis().holds(script))


def _issue_news(services: Services) -> "issues.News":
    from alice_cli.news.archive import Archive
    from alice_cli.news.patterns import compiled
    from alice_cli.news.query import Query
    from alice_workspace.issues.ports import News

    return News(
        compiled, lambda pattern, after, page: services.get(Archive).search(Query(pattern, after_id=after), page)
    )


def _issue_commands(services: Services) -> "issues.CommandLine":
    from alice_workspace.issues.ports import CommandLine
    from gateway.surfaces.cli import unattended

    return CommandLine(partial(unattended.check, services), partial(unattended.run, services), unattended.is_halt)


def _next_earnings(services: Services) -> Service:
    from alice_cli.brief.ports import NextEarnings
    from traderhub.earnings import EarningsDates

    return NextEarnings(services.get(EarningsDates).upcoming)


def _hub_prices(services: Services) -> "Prices":
    from traderhub.market.bars.store import BarStore
    from traderhub.ports import Closes, Prices

    def closes(symbol: str, count: int, as_of: datetime | None) -> Closes:
        bars = services.get(BarStore).bars(symbol, count=count, as_of=as_of)
        days, prices = bars.columns.time.tolist(), bars.columns.close.tolist()
        return Closes(days, prices, bars.source, bars.as_of, bars.adjusted, bars.stale_reason, bars.warnings)

    return Prices(closes)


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
    "gateway.api.health.Checks": _checks,
    "gateway.runtime.restoring.Restoring": _restoring,
    "gateway.runtime.tools.Toolbox": _toolbox,
    "gateway.storage.config.Config": _config,
    "alice_cli.brief.ports.NextEarnings": _next_earnings,
    "traderhub.ports.Prices": _hub_prices,
    "traderhub.ports.NewsArchive": _hub_archive,
    "alice_uta.ports.BarReader": _bar_reader,
    "alice_uta.ports.Confinement": _confinement,
    "alice_workspace.issues.ports.CommandLine": _issue_commands,
    "alice_workspace.issues.ports.Conditions": _issue_conditions,
    "alice_workspace.issues.ports.News": _issue_news,
    "alice_uta.ports.MarketData": _market_data,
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
