"""The work of one run: a command, a reminder for a person, or an agent's turn."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from alice_workspace.chat.assistants import Assignment, Assistants
from alice_workspace.issues.ports import CommandLine
from alice_workspace.runs.job import Job
from alice_workspace.runs.markers import Message, read_reply
from alice_workspace.runs.run_log import Firing, Run, Standing
from alice_workspace.runs.settings import SchedulerSettings
from alice_workspace.workspaces.older_issues import OlderIssues
from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api import AwaitingApproval, Home, OutcomeUnknown, Service
from gateway.api.values import spell_duration
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage import files
from gateway.storage.config import Config
from gateway.storage.events import Event, Events

COMMAND_TIMEOUT = timedelta(minutes=5)
FAILURES_BEFORE_A_NEW_SESSION = 3  # the session itself may be what is broken


@dataclass(frozen=True)
class Done:
    """`details` are fields of the run."""

    message: Message = field(default=Message("", is_quiet=True, is_urged=False))
    error: str | None = None
    may_have_traded: bool = False
    is_verbatim: bool = False
    details: dict[str, Any] = field(default_factory=dict)


class Work(Service):
    def __init__(
        self,
        home: Home,
        config: Config,
        lifecycle: Lifecycle,
        tickets: RunTickets,
        commands: CommandLine,
        assistants: Assistants,
        events: Events,
        older: OlderIssues,
    ) -> None:
        self._events, self._older = events, older
        self._home, self._config, self._lifecycle = home, config, lifecycle
        self._tickets, self._commands, self._assistants = tickets, commands, assistants

    def do(self, job: Job, run: Run, firing: Firing, standing: Standing, prompt: str) -> Done:
        if job.issue.command:
            return self._command(job, run, job.issue.command)
        if job.issue.is_for_a_person:
            return Done(Message(f"Reminder: {job.issue.title}\n\n{prompt}".strip(), is_quiet=False, is_urged=True))
        return self._agent(job, run, standing, f"{prompt}\n\n---\n{_briefing(job, run, firing, standing)}")

    def log_of(self, run: Run) -> Path:
        return self._home / f"scheduler/logs/{run.key}/{run.id:09}.log"

    def _command(self, job: Job, run: Run, line: str) -> Done:
        timeout = job.issue.timeout or COMMAND_TIMEOUT
        deadline = time.monotonic() + timeout.total_seconds()

        def is_over() -> bool:
            return time.monotonic() > deadline or self._lifecycle.stopping.is_set()

        workspace, ask = job.card.workspace, " --ask" * self._older.has(job.card.path)
        with self._tickets.during(workspace, run.issue, str(run.id)):
            with self._commits_made() as hashes:
                outputs = {line: self._commands.run(line, workspace, is_over)}
            for push in (f"alice-uta git push --hash {hash}{ask}" for hash in hashes):
                outputs[push] = self._commands.run(push, workspace, is_over)
        said = "".join(f"$ {line}\n{output.out}{output.err}" for line, output in outputs.items())
        self._new_log(run).write_text(said, "utf-8", "replace")
        output = list(outputs.values())[-1]
        error = None
        if output.code not in (0, AwaitingApproval.exit_code):
            error = output.err.removeprefix("error: ").strip().replace("\nhint:", ";") or f"exit code {output.code}"
            if time.monotonic() > deadline:
                error = f"it ran past its deadline of {spell_duration(timeout)}"
        message = Message(output.out.strip(), is_quiet=not (output.only_shows and output.out.strip()), is_urged=False)
        return Done(message, error, may_have_traded=output.code == OutcomeUnknown.exit_code, is_verbatim=True)

    @contextlib.contextmanager
    def _commits_made(self) -> Iterator[list[str]]:
        """By a command in this thread. Nobody else is there to push them, or to ask the owner."""
        hashes, own = list[str](), threading.get_ident()

        def note(event: Event) -> None:
            if threading.get_ident() == own and event.by != "alice":
                hashes.append(event.data["hash"])

        stop = self._events.subscribe("commit.created", note)
        try:
            yield hashes
        finally:
            stop()

    def _agent(self, job: Job, run: Run, standing: Standing, prompt: str) -> Done:
        issue = job.issue
        name = issue.agent or self._assistants.default
        agent, session = standing.session or (None, None)
        resumes = issue.assignee == "@new-then-resume" and standing.failures < FAILURES_BEFORE_A_NEW_SESSION
        assignment = Assignment(
            workspace=job.card.workspace,
            prompt=prompt,
            model=issue.model,
            effort=issue.effort,
            resume=session if resumes and agent == name else None,
            timeout=issue.timeout,
            issue=run.issue,
            run=str(run.id),
            log=self._new_log(run),
            abandoned=self._lifecycle.stopping.is_set,
        )
        reply = self._assistants.run(name, assignment)
        details = {field: getattr(reply, field) for field in ("sandbox", "session_id", "tokens", "cost_usd")}
        return Done(read_reply(reply.text), reply.error, details={**details, "agent": name})

    def _new_log(self, run: Run) -> Path:
        path = self.log_of(run)
        files.make_folder(path.parent)
        for old in sorted(path.parent.glob("*.log"), reverse=True)[self._config.get(SchedulerSettings).logs_kept - 1 :]:
            old.unlink(missing_ok=True)
        return path


def _briefing(job: Job, run: Run, firing: Firing, standing: Standing) -> str:
    where = job.timetable.zone if job.timetable else None
    lines = [
        f'This is an unattended run of "{job.issue.title}" (issue {run.issue}), '
        f"started at {run.at.astimezone(where).isoformat(timespec='minutes')}. Nobody can answer a question.",
        "Unless you push a report to the inbox, your reply goes there. With nothing to say, reply CHAT_NO.",
        job.issue.condition and firing.trigger != "manual" and f"This has turned true: {job.issue.condition}",
        standing.failures and "The last attempt failed. Check `alice-uta git status` for anything it left staged.",
        firing.context,
    ]
    return "\n".join(line for line in lines if isinstance(line, str) and line)
