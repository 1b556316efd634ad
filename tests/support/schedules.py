"""Alice's scheduler in this process, with a clock that the test moves and a script in place of the agent."""

from datetime import datetime
from pathlib import Path

from alice_workspace.agents.interface import Reply
from alice_workspace.chat.assistants import Assistants
from alice_workspace.runs import dispatcher
from gateway.runtime.jobs import Scheduler
from gateway.storage.config import Config


class Scripted(Assistants):
    """`act` is given the assignment, and returns a `Reply` or its text."""

    def __init__(self, alice):
        self.alice, self.calls, self.act = alice, [], lambda _: "CHAT_NO"

    @property
    def _config(self):
        return self.alice.services.get(Config)

    def run(self, name, assignment):
        self.calls.append(assignment)
        reply = self.act(assignment)
        return Reply(text=reply) if isinstance(reply, str) else reply


class Schedules:
    def __init__(self, alice):
        self.alice, self.agent = alice, Scripted(alice)
        alice.given = (self.agent,)
        alice("alice config set --key spending.timezone --value UTC")
        self.restart()
        self.workspace = alice.workspace("research")
        self.folder = Path(self.workspace["path"], ".alice/issues")

    def __call__(self, line, **options):
        """An `issue` verb, as the workspace."""
        return self.alice(f"alice-workspace issue {line}", workspace=self.workspace, **options)

    def restart(self):
        self.alice.restart()
        dispatcher.watch(self.alice.services)

    def write(self, id, *fields, body="Do it."):
        (self.folder / f"{id}.md").write_text("\n".join(["---", f"title: {id}", *fields, "---", body, ""]))
        self.pass_()

    def go_to(self, *times):
        for time in times:
            self.alice.clock.time = datetime.fromisoformat(time)
            self.pass_()

    def pass_(self, times=1, **span):
        for _ in range(times):
            self.alice.clock.advance(**span)
            self.alice.services.get(Scheduler).settle()

    def runs(self, id=None):
        """Oldest first."""
        return self(f"runs --limit 100000 {f'--id {id}' if id else ''}")["runs"][::-1]

    def outcomes(self, id=None):
        return [run["outcome"] for run in self.runs(id)]

    def inbox(self, kind=None):
        entries = self.alice("alice-workspace inbox read --limit 1000")["entries"][::-1]
        return [entry for entry in entries if kind in (None, entry["kind"])]
