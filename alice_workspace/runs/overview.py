"""What the commands of issues and of the heartbeat share: how things stand, and a run by hand."""

import os
import time
from concurrent.futures import wait
from datetime import timedelta

from alice_workspace.issues.board import Board, Card
from alice_workspace.runs.agenda import RECOVERED, Agenda
from alice_workspace.runs.dispatcher import Dispatcher
from alice_workspace.runs.job import Job
from alice_workspace.runs.run_log import Run, RunLog
from alice_workspace.runs.views import CommandRunView, IssueRow, IssueView, RunRow, RunView
from alice_workspace.runs.work import Work
from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api import AliceError, Call, Page, Refused, Service, Unavailable

AGENTS_PATIENCE = timedelta(seconds=8)  # Codex stops waiting for a command after 10 s
LOG_TAIL_BYTES = 6000


class Overview(Service):
    def __init__(
        self, board: Board, agenda: Agenda, history: RunLog, dispatcher: Dispatcher, work: Work, tickets: RunTickets
    ) -> None:
        self._board, self._agenda, self._history = board, agenda, history
        self._dispatcher, self._work, self._tickets = dispatcher, work, tickets

    def row(self, card: Card, job: Job | None) -> IssueRow:
        key = card.key
        return IssueRow.of(card, job, self._history.standing(key), is_running=self._dispatcher.is_running(key))

    def issue(self, call: Call, name: str, *, whole: bool = False) -> IssueView:
        card = self._board.find(call, name)
        job = self._agenda.job(card) if card.issue else None
        view = IssueView(**dict(self.row(card, job)), path=str(card.path))
        if job:
            view = view.but(command=job.issue.command, agent=job.issue.agent)
            if job.schedule and job.calls_a_model and not card.has_prompt:
                view = view.but(note="Its body is empty, so its runs are skipped. Give it one with --body.")
            if whole:
                document = card.document()
                view = view.but(body=document.body or None, comments=document.comments or None)
        return view

    def run_row(self, run: Run) -> RunRow:
        log = self._work.log_of(run)
        return RunRow.of(run, str(log) if log.exists() else None)

    def run(self, call: Call, run: Run, *, with_log: bool = False) -> RunView:
        """A log holds all that an agent saw, so it is for its own workspace and the owner."""
        view = (RunView if run.agent else CommandRunView)(**dict(self.run_row(run)))
        if not (with_log and view.log):
            return view
        if call.caller.workspace and not run.key.startswith(f"{call.caller.workspace.id}/"):
            return view.but(note="The log is another workspace's.")
        with open(view.log, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - LOG_TAIL_BYTES))
            return view.but(output=file.read(LOG_TAIL_BYTES).decode(errors="replace"))

    def run_now(self, call: Call, job: Job, patience: timedelta | None) -> RunView:
        """The run goes on when its caller stops waiting."""
        parent = self._tickets.of(call).run
        cause = self._history.get(int(parent)) if parent and parent.isdecimal() else None
        outcome = self._dispatcher.run_now(job, cause.chain | {cause.key} if cause else frozenset())
        if patience is None:
            patience = timedelta.max if call.caller.is_owner else AGENTS_PATIENCE
        call.channel.progress(f"{job.card.name} is running")
        deadline = time.monotonic() + patience.total_seconds()
        while not wait([outcome], 0.2).done:
            if time.monotonic() > deadline or call.channel.is_gone():
                for latest in self._history.newest(Page(1), key=job.key)[0]:
                    if latest.outcome == "running":
                        return self.run(call, latest).but(note=f"See: alice-workspace issue log --run {latest.id}")
        run = outcome.result()
        assert run
        view = self.run(call, run)
        if run.outcome in ("done", "skipped"):
            return view
        failure: type[AliceError] = Refused if run.outcome == "capped" else Unavailable
        hint = f"see: alice-workspace issue log --run {run.id}" if view.log else ""
        code = "daily-cap" if run.outcome == "capped" else "run-failed"
        raise failure(f"{job.card.name} did not finish: {run.reason}", hint, code=code, result=view)

    def resume(self, job: Job) -> bool:
        """Whether it was paused or backing off."""
        if was_failing := bool(self._history.standing(job.key).failures):
            self._history.change({job.key: RECOVERED})
        return was_failing
