"""The tools of a model that has no shell: the workspace's commands and files, in groups that it opens as it goes."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from alice_workspace.chat import file_tools
from alice_workspace.chat.turn import Turn
from gateway.api import READ, did_you_mean
from gateway.runtime.tools import Tool, Toolbox, group_of

OPEN = Tool(
    name="open_tools",
    description="Get the tools of one or more groups.",
    effect=READ,
    input_schema={
        "type": "object",
        "required": ["groups"],
        "properties": {"groups": {"type": "array", "items": {"type": "string"}}},
    },
)

GUIDE = """\
You have no shell here. Each command is a tool: `alice-uta order place --alice-id sim:AAPL` is order_place with \
alice_id "sim:AAPL". Give money and quantities as decimal strings. A result that starts with "error" or "waiting" \
means that the action did not happen. Call open_tools for the groups that you need:"""


class Kit:
    """Groups stay open for as long as the model can see that it opened them."""

    def __init__(self, toolbox: Toolbox, turn: Turn, is_over: Callable[[], bool]) -> None:
        self._toolbox, self._turn, self._is_over = toolbox, turn, is_over
        self._withheld = {*turn.disabled_tools, *toolbox.disabled()}
        every = {**toolbox.groups(), file_tools.GROUP: file_tools.SUMMARY}
        self._groups = {name: summary for name, summary in every.items() if name not in self._withheld}
        self._opened: dict[str, Tool] = {}
        self._one_at_a_time = threading.Lock()
        for message in turn.messages:
            if (message.role, message.by) == ("tool", OPEN.name):
                self._open((message.arguments or {}).get("groups"))

    @property
    def guide(self) -> str:
        return "\n".join([GUIDE, *(f"- {name}: {summary}" for name, summary in self._groups.items())])

    @property
    def opened(self) -> list[Tool]:
        return list(self._opened.values())

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Whatever goes wrong is put in words for the model."""
        with self._one_at_a_time:
            result = self._result(name, arguments)
            self._turn.on_tool(name, dict(arguments), result)
        return result

    def _result(self, name: str, arguments: Mapping[str, Any]) -> str:
        group = group_of(name)
        if self._is_over():
            return _refusal("the turn is over")
        if name == OPEN.name:
            return self._open(arguments.get("groups"))
        if self._withheld.intersection((name, group)):
            return _refusal(f"{name} is disabled here; tell the owner what you would have done")
        if name not in self._opened:
            if group in self._groups and any(tool.name == name for tool in self._tools_of(group)):
                return _refusal(f'first call {OPEN.name} with the group "{group}"')
            return _refusal(f'there is no tool "{name[:80]}"{did_you_mean(name, self._opened)}')
        if group == file_tools.GROUP:
            return file_tools.call(self._turn.workspace, name, arguments)
        answer = self._toolbox.call(self._turn.workspace, name, arguments, [group], self._is_over)
        if answer.code and not answer.text.startswith(("error", "waiting")):  # a result is printed ahead of its error
            return f"{'waiting' if answer.code == 8 else 'error'}: see the end of this result\n{answer.text}"
        return answer.text

    def _open(self, groups: object) -> str:
        if not (groups and isinstance(groups, list) and all(isinstance(group, str) for group in groups)):
            return _refusal('groups is a list of names, such as ["order", "git"]')
        for group in groups:
            if group not in self._groups:
                return _refusal(f'there is no group "{group[:80]}"{did_you_mean(group, self._groups)}')
        tools = {tool.name: tool for group in groups for tool in self._tools_of(group)}
        self._opened |= tools
        return f"You now have: {', '.join(tools)}"

    def _tools_of(self, group: str) -> list[Tool]:
        tools = file_tools.TOOLS if group == file_tools.GROUP else self._toolbox.tools([group])
        return [tool for tool in tools if tool.name not in self._withheld]


def _refusal(cause: str) -> str:
    return f"error: nothing was done: {cause}"
