"""The declared commands as tools for a model, over MCP or in process, always with a workspace's authority."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, NamedTuple, Self

from gateway.api.call import Workspace
from gateway.api.command import ANYONE, OWNER, READ, WRITE, Command, Effect, Group
from gateway.api.errors import NotFound, did_you_mean
from gateway.api.schemas import plain_schema
from gateway.api.services import Service
from gateway.api.values import Value, about
from gateway.runtime.registry import Registry
from gateway.storage.config import Config, Section
from gateway.storage.config_checks import Among

ASK = "chat"

_NEED_A_SHELL = {"completion", "demo", "gateway", "mcp", "open", "run", "chat_open"}
PAGING = {"limit": {"type": "integer"}, "offset": {"type": "integer"}}


TOOLS = Among("tool or group", lambda services: services.get(Toolbox).names())


class ToolSettings(Section):
    name = "tools"
    protected = True

    groups: Annotated[list[str], TOOLS, about("The groups, and single tools, that MCP offers unless given others.")] = [
        "brief", "account_list", "account_info", "account_portfolio", "account_pnl", "account_halt", "contract_search",
        "contract_quote", "order", "position_close", "git_status", "git_diff", "git_commit", "git_push", "git_reset",
        "git_withdraw", "git_log", "git_show", "market_search", "market_quote", "market_bars", "rss_grep", "rss_read",
        "analysis_quant", "analysis_snapshot", "equity_profile", "equity_financials", "equity_earnings", "board",
        "think", "inbox_push",
    ]  # fmt: skip
    disabled: Annotated[list[str], TOOLS, about('Tools and groups that no model is offered, such as "git_push".')] = []
    ask: Annotated[bool, about("MCP Ask: let other agents converse with Alice and read its conversations.")] = False

    def or_stricter(self, other: Self) -> Self:
        groups = [each for each in self.groups if each in other.groups or group_of(each) in other.groups]
        disabled = list(dict.fromkeys([*self.disabled, *other.disabled]))
        return self.but(groups=groups, disabled=disabled, ask=self.ask and other.ask)


class Tool(Value):
    name: str
    description: str
    effect: Effect
    input_schema: dict[str, Any]


class Answer(NamedTuple):
    """What the command would have printed to a pipe, and its exit code."""

    text: str
    code: int


IsGone = Callable[[], bool]
Runner = Callable[[Workspace, Command, Mapping[str, Any], IsGone], Answer]


class Toolbox(Service):
    """A group is a first word, such as `order`, and its tools are named like `order_place`.

    Wherever groups are chosen, one tool's name may stand among them.
    """

    def __init__(self, registry: Registry, config: Config, run: Runner) -> None:
        self._registry, self._config, self._run = registry, config, run
        self._commands: dict[str, dict[str, Command]] = {}

    def usual_groups(self) -> list[str]:
        settings = self._config.get(ToolSettings)
        return [*settings.groups, *([ASK] if settings.ask else [])]

    def disabled(self) -> list[str]:
        return self._config.get(ToolSettings).disabled

    def groups(self) -> dict[str, str]:
        """Every group that has a tool to offer, and what it is for. This loads every command."""
        summaries: dict[str, str] = {}
        for binary in self._registry.binaries:
            for word in filter(self._offered, self._registry.words(binary)):
                summaries.setdefault(word, self._registry.load(binary, word).summary)
        return summaries

    def names(self) -> set[str]:
        """Of every group and tool, whether or not it is offered."""
        groups = {word for binary in self._registry.binaries for word in self._registry.words(binary)}
        return groups | {name for group in groups for name in self._in(group)}

    def tools(self, groups: Collection[str]) -> list[Tool]:
        known = {word for binary in self._registry.binaries for word in self._registry.words(binary)}
        known |= {name for group in groups for name in self._in(group_of(group))}
        if unknown := next((group for group in groups if group not in known), None):
            raise NotFound(f'no tool group "{unknown}"{did_you_mean(unknown, known)}', "see: alice mcp groups")
        offered = {name: command for group in groups for name, command in self._offered(group).items()}
        return [_describe(name, command) for name, command in offered.items()]

    def call(
        self,
        workspace: Workspace,
        name: str,
        arguments: Mapping[str, Any],
        groups: Collection[str],
        is_gone: IsGone = lambda: False,
    ) -> Answer:
        """Run a tool of one of `groups`. A failure is an answer too, in words that say what did not happen."""
        group = group_of(name)
        if (name in groups or group in groups) and (command := self._offered(group).get(name)):
            return self._run(workspace, command, arguments, is_gone)
        near = did_you_mean(name, (other for group in groups for other in self._offered(group)))
        return Answer(f'error: nothing was done: no tool "{name[:80]}" is offered{near}\n', NotFound.exit_code)

    def _offered(self, chosen: str) -> dict[str, Command]:
        settings, group = self._config.get(ToolSettings), group_of(chosen)
        if group in _NEED_A_SHELL or group in settings.disabled or (group == ASK and not settings.ask):
            return {}
        withheld = {*settings.disabled, *_NEED_A_SHELL}
        return {
            name: each for name, each in self._in(group).items() if name not in withheld and chosen in (group, name)
        }

    def _in(self, group: str) -> dict[str, Command]:
        if group not in self._commands:
            binaries = [binary for binary in self._registry.binaries if group in self._registry.words(binary)]
            self._commands[group] = {
                tool_name(command): command
                for entry in (self._registry.load(binary, group) for binary in binaries)
                for command in (entry.commands.values() if isinstance(entry, Group) else [entry])
                if command.caller is ANYONE and not command.local
            }
        return self._commands[group]


def tool_name(command: Command) -> str:
    return "_".join(command.words[1:]).replace("-", "_")


def group_of(name: str) -> str:
    """Of a tool. A group is its own."""
    return name.partition("_")[0]


def _describe(name: str, command: Command) -> Tool:
    schema = plain_schema(command.arguments)
    for key, field in command.arguments.model_fields.items():
        if OWNER in field.metadata:
            del schema["properties"][key]
    schema["properties"] |= PAGING if command.is_paged else {}
    return Tool(name=name, description=command.summary, effect=effect_of(command), input_schema=schema)


def effect_of(command: Command) -> Effect:
    """A command that only reads still writes, as a tool, if one of its arguments names a file to write."""
    saves = any(WRITE in field.metadata for field in command.arguments.model_fields.values())
    return WRITE if saves and command.effect is READ else command.effect
