"""What the owner types: a slash command, or something to say to Alice."""

from collections.abc import Callable

from gateway.api import BadInput, did_you_mean
from gateway.api.workspaces import Workspaces
from gateway.surfaces.telegram.approvals import Approvals
from gateway.surfaces.telegram.pairing import Pairings
from gateway.surfaces.telegram.phone import Phone
from gateway.surfaces.telegram.text import Span

MOST_CARDS = 10

MENU = {
    "status": "Equity, the day's P&L, fills and what waits for you",
    "portfolio": "Positions and cash",
    "pending": "Commits that wait for your approval",
    "halt": "Refuse all new risk; add a reason if you like",
    "heartbeat": "Show the heartbeat; add on or off",
    "settings": "Show who answers; add a provider, and a model, to change it",
    "compact": "Summarise the conversation",
    "help": "List these commands",
}

_HEARTBEAT = {"": "status", "on": "enable", "off": "disable"}


def named(line: str) -> str:
    """The command that a line such as "/Halt@desk_bot now" calls."""
    return line.split()[0][1:].partition("@")[0].lower().replace("start", "help")


class Dialogue:
    def __init__(self, phone: Phone, approvals: Approvals, pairings: Pairings, workspaces: Workspaces) -> None:
        self._phone, self._approvals, self._pairings, self._workspaces = phone, approvals, pairings, workspaces

    def converse(self, message: str) -> None:
        phone, channel = self._phone, self._pairings.settings.channel
        with phone.typing():
            answer = phone.run("alice chat ask", message=message, channel=channel)
        home = next(row.workspace for row in phone.run("alice chat list").channels if row.channel == channel)
        reply = answer.reply.strip() or "(The reply was empty.)"
        phone.persist(phone.steps(f"💬 {answer.provider}", reply, self._workspaces.named(home), {}))

    def obey(self, line: str) -> None:
        name, rest = named(line), line.split(maxsplit=1)[1:]
        if name not in MENU:
            raise BadInput(f'there is no command "/{name[:40]}"{did_you_mean(name, MENU)}', "see /help")
        command: Callable[[str], None] = getattr(self, f"_{name}")
        command("".join(rest).strip())

    def _help(self, _: str) -> None:
        self._phone.say([Span("Write to converse with Alice.\n\n"), *(Span(f"/{k} {v}\n") for k, v in MENU.items())])

    def _status(self, _: str) -> None:
        with self._phone.typing():
            self._phone.show(self._phone.run("alice brief"))

    def _portfolio(self, account: str) -> None:
        self._phone.show(self._phone.run("alice-uta account portfolio", account=account))

    def _pending(self, _: str) -> None:
        status = self._phone.run("alice-uta git status")
        for commit in status.pending[-MOST_CARDS:]:
            self._approvals.offer(commit.hash)
        older = len(status.pending) - MOST_CARDS
        notes = [*status.incomplete, *([f"{older} older commits are waiting too."] if older > 0 else [])]
        if notes or not status.pending:
            self._phone.say([Span("\n".join(notes) or "Nothing waits for you.")])

    def _halt(self, reason: str) -> None:
        self._phone.show(self._phone.run("alice-uta account halt", reason=reason))

    def _heartbeat(self, wish: str) -> None:
        if wish.lower() not in _HEARTBEAT:
            raise BadInput("nothing was changed", "send /heartbeat on, or /heartbeat off")
        pulse = self._phone.run(f"alice heartbeat {_HEARTBEAT[wish.lower()]}")
        self._phone.show(pulse.but(note=None), ["prompt_file"])

    def _settings(self, choice: str) -> None:
        channel, (provider, _, model) = self._pairings.settings.channel, choice.partition(" ")
        if choice:
            self._phone.run("alice chat configure", channel=channel, provider=provider.lower(), model=model.strip())
        listed = self._phone.run("alice chat list")
        own, note = [row for row in listed.channels if row.channel == channel], "To change it: /settings PROVIDER MODEL"
        self._phone.show(listed.but(channels=own, total=len(own), note=note))

    def _compact(self, _: str) -> None:
        with self._phone.typing():
            self._phone.show(self._phone.run("alice chat compact", channel=self._pairings.settings.channel))
