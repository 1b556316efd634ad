"""One firing, from its gates to its record: the `if`, an empty prompt, the caps, the work, and what follows from it."""

import contextlib
import hashlib
import logging
import shlex
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from alice_cli.analysis.conditions import Conditions
from alice_workspace.inbox.store import Inbox, Kind
from alice_workspace.issues.issue import has_words
from alice_workspace.runs.agenda import RECOVERED
from alice_workspace.runs.heartbeat import HEARTBEAT
from alice_workspace.runs.job import Job
from alice_workspace.runs.run_log import Run, RunLog
from alice_workspace.runs.triggers import Due
from alice_workspace.runs.work import Done, Work
from alice_workspace.spending import Spending
from gateway.api import AliceError, Clock, Refused, Service, Workspace
from gateway.api.values import MAX_TEXT
from gateway.api.workspaces import Workspaces
from gateway.runtime.jobs import BACK_OFF, back_off
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.events import Event, Events

FAILURES_BEFORE_A_PAUSE = len(BACK_OFF) + 1
TRADES = ("commit.created", "commit.pushed", "commit.failed", "commit.unknown")

log = logging.getLogger(__name__)


@dataclass
class _Underway:
    run: Run
    has_pushed: bool = False


class Runner(Service):
    def __init__(
        self,
        clock: Clock,
        events: Events,
        lifecycle: Lifecycle,
        workspaces: Workspaces,
        history: RunLog,
        spending: Spending,
        inbox: Inbox,
        conditions: Conditions,
        work: Work,
    ) -> None:
        self._clock, self._events, self._lifecycle = clock, events, lifecycle
        self._history, self._spending, self._inbox = history, spending, inbox
        self._conditions, self._work = conditions, work
        self._threads: set[int] = set()
        for run in history.unfinished():  # the last gateway died under them
            self._interrupt(run.but(events_until=events.last_id), workspaces.named(run.key.partition("/")[0]))

    def run(self, job: Job, due: Due) -> Run | None:
        """None where its `if` did not turn true."""
        step, is_conditional = {**due.step, "retry": None}, job.issue.condition and due.firing.trigger != "manual"
        try:
            if is_conditional and not self._has_turned_true(job, step):
                return None
            prompt = "" if job.issue.command else job.prompt()
        except Exception as error:
            run = self._history.save(job.run(due.firing, self._clock.now(), "running"), **step)
            return self._finish(job, due, _Underway(run), Done(error=_cause(error)))
        if job.calls_a_model and not has_words(prompt):
            skipped = job.run(due.firing, self._clock.now(), "skipped", reason="its prompt is empty")
            return self._history.save(skipped, **step, last="skipped")
        try:
            if not job.is_halt:
                self._spending.admit(job.card.name, model=job.calls_a_model)
        except Refused as refusal:
            now = self._clock.now()
            capped = job.run(due.firing, now, "capped", reason=f"{refusal.message}; {refusal.hint}")
            return self._history.save(capped, **step, last="capped", not_before=now + BACK_OFF[1])
        run = job.run(due.firing, self._clock.now(), "running", events_after=self._events.last_id)
        underway = _Underway(self._history.save(run, **step, **({"held": True} if is_conditional else {})))
        try:
            self._events.record("cron.fire", **_about(underway.run), trigger=run.trigger, due=run.due)
            with self._watching(job, underway):
                done = self._work.do(job, underway.run, due.firing, self._history.standing(job.key), prompt)
        except Exception as error:
            done = Done(error=_cause(error))
        return self._finish(job, due, underway, done)

    def _has_turned_true(self, job: Job, step: dict[str, Any]) -> bool:
        assert job.issue.condition
        standing, holds = self._history.standing(job.key), self._conditions.holds(job.issue.condition)
        if holds and not standing.held:
            return True
        if job.issue.when or holds != standing.held or standing.failures:
            self._history.change({job.key: {**step, **RECOVERED, "held": holds}})
        elif "cursor" in step:
            job.checked = step["cursor"]
        return False

    @contextlib.contextmanager
    def _watching(self, job: Job, underway: _Underway) -> Iterator[None]:
        """An agent's commits cannot be told from a colleague's. All count, since the other mistake repeats a trade."""
        own = threading.get_ident()

        def is_its_trade(event: Event) -> bool:
            thread = threading.get_ident()  # that of the call which caused the event
            is_anothers = thread != own and (bool(job.issue.command) or thread in self._threads)
            return (
                event.type in TRADES
                and not is_anothers
                and event.data.get("author", event.by) == underway.run.workspace
            )

        def note(event: Event) -> None:
            run = underway.run
            if event.type == "inbox.posted" and event.data.get("run") == str(run.id):
                underway.has_pushed = True
            elif is_its_trade(event) and event.data["hash"] not in run.commits:
                underway.run = run.but(commits=(*run.commits, event.data["hash"]))
                self._history.save(underway.run)

        self._threads.add(own)
        stop = self._events.subscribe(None, note)
        try:
            yield
        finally:
            stop()
            self._threads.remove(own)

    def _finish(self, job: Job, due: Due, underway: _Underway, done: Done) -> Run:
        run = underway.run.but(
            **done.details,
            finished=self._clock.now(),
            reply=_clipped(done.message.text) or None,
            reason=done.error and done.error[:1000],
            events_until=self._events.last_id,
        )
        try:
            self._spending.record(job.card.name, run.tokens, run.cost_usd)
            if not done.error:
                run = self._deliver(job, run, done, has_pushed=underway.has_pushed)
        except AliceError as error:  # the work was done, so it must not be tried again
            run = run.but(reason=run.reason or error.message)
        if not done.error:
            session = {"session": (run.agent, run.session_id)} if run.session_id else {}
            run = self._history.save(run.but(outcome="done"), **RECOVERED, **session, last="done")
            self._events.announce("cron.done", **_about(run), tokens=run.tokens)
            return run
        if self._lifecycle.stopping.is_set():
            return self._interrupt(run, job.card.workspace)
        return self._fail(job, due, run.but(outcome="failed"), has_traded=bool(run.commits) or done.may_have_traded)

    def _deliver(self, job: Job, run: Run, done: Done, *, has_pushed: bool) -> Run:
        message = done.message
        if message.is_quiet or (has_pushed and not message.is_urged):
            return run
        digest = hashlib.sha256(" ".join(message.text.casefold().split()).encode(errors="replace")).hexdigest()[:16]
        if job.no_repeat_within and self._history.was_delivered(job.key, digest, run.at - job.no_repeat_within):
            return run
        text = _clipped(message.text)
        if done.is_verbatim:
            text = f"{job.issue.title}\n\n" + "\n".join(f"    {line}" for line in text.splitlines())
        whole = {"reply.md": message.text.encode(errors="replace")} if len(message.text) > MAX_TEXT else None
        self._post(run, job.card.workspace, text, "report", whole)
        return run.but(delivered=digest)

    def _fail(self, job: Job, due: Due, run: Run, *, has_traded: bool) -> Run:
        step: dict[str, Any] = {"last": "failed"}
        notice = None
        if run.trigger != "manual":
            failures = self._history.standing(job.key).failures + 1
            step |= {"failures": failures, "error": run.reason, "not_before": self._clock.now() + back_off(failures)}
            if has_traded:
                notice = "failed after it committed a trade, so it is not retried. See `alice-uta git log`."
            else:
                step["retry"] = due.firing
                if run.events_after is not None:  # it started. An `if` that could not be judged has not turned false
                    step["held"] = False
            if failures >= FAILURES_BEFORE_A_PAUSE and not job.is_halt:
                step |= {"paused": True, "retry": None}
                notice = f"is paused after {failures} failures in a row. Once it is mended: `{how_to_resume(job)}`"
        run = self._history.save(run, **step)
        self._events.announce("cron.error", **_about(run), error=run.reason)
        if notice:
            self._post(run, job.card.workspace, f"{job.card.name} {notice}\n\nThe cause: {run.reason}", "failure")
        return run

    def _interrupt(self, run: Run, workspace: Workspace | None) -> Run:
        reason = "the gateway stopped during the run"
        run = self._history.save(run.but(outcome="interrupted", reason=reason), last="interrupted")
        self._events.announce("cron.error", **_about(run), error=reason)
        self._post(
            run, workspace, f"{run.workspace}/{run.issue} was cut short, and is not retried: {reason}.", "failure"
        )
        return run

    def _post(
        self, run: Run, workspace: Workspace | None, text: str, kind: Kind, documents: dict[str, bytes] | None = None
    ) -> None:
        author = "alice" if kind == "failure" else None
        self._inbox.post(
            text, kind=kind, workspace=workspace, author=author, documents=documents, issue=run.issue, run=str(run.id)
        )


def how_to_resume(job: Job) -> str:
    if job.card.id == HEARTBEAT:
        return "alice heartbeat enable"
    return f"alice-workspace issue resume --id {shlex.quote(job.card.name)}"


def _about(run: Run) -> dict[str, Any]:
    return {"by": run.workspace, "job": f"{run.workspace}/{run.issue}", "issue": run.issue, "run": str(run.id)}


def _cause(error: Exception) -> str:
    if isinstance(error, AliceError):
        return "; ".join(filter(None, [error.message, error.hint.partition("\n")[0]]))
    log.error("a run failed", exc_info=error)
    return f"a fault in Alice ({type(error).__name__}); its trace is in run/gateway.log"


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 1]}…"
