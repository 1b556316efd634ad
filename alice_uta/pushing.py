"""The two conversations behind `git push`: a workspace that asks, and the owner who decides."""

import time
from collections.abc import Sequence
from datetime import timedelta

from alice_uta import approval, pending
from alice_uta.account import Account
from alice_uta.approval import Prices, prices_of
from alice_uta.core.commits import Entry
from alice_uta.desk import Desk
from alice_uta.reconciliation import catch_up
from alice_uta.review import guard_named, installed_guards
from alice_uta.views.commits import CommitView
from alice_uta.views.diffs import Diff
from gateway.api import (
    AwaitingApproval,
    BadInput,
    Call,
    NotFound,
    OutcomeUnknown,
    Refused,
    Result,
    Unavailable,
    did_you_mean,
)
from gateway.api.values import MAX_TEXT
from gateway.storage.vault import Vault

Found = tuple[Account, Entry]


def ask_owner(call: Call, desk: Desk, hash: str | None, only: str | None, wait: timedelta) -> CommitView:
    """With no hash, asks for all of the workspace's pending commits, and answers for the first left undone."""
    asked = [desk.commit(hash)] if hash else _waiting(desk, only, author=call.author)
    notes: list[str] = []
    for account, entry in asked:
        if entry.commit.author != call.author:
            account.announce("authority.refused", call.author, command="alice-uta git push", hash=entry.hash)
            raise Refused(f"{entry.hash} is {entry.commit.author}'s commit, so nothing was asked", code="not-yours")
        if any(each.hash == entry.hash for each in pending.waiting(account)):
            try:
                _concluded(account, approval.push_on_grant(account, entry.hash, call.workspace))
            except approval.NotGranted as reasons:
                notes += reasons.args
                pending.request(account, entry.hash)
    if wait:
        _await_decisions(call, desk, asked, wait)
    return [_concluded(account, _latest(account, entry), notes) for account, entry in asked][-1]


def push_as_owner(
    call: Call, desk: Desk, vault: Vault, hash: str | None, only: str | None, override: str | None, seen: Prices | None
) -> CommitView:
    if override and not guard_named(override):
        raise BadInput(
            f'no guard "{override}"{did_you_mean(override, installed_guards())}', "see: alice-uta guard list"
        )
    if hash:
        return _approve(call, vault, desk.commit(hash), override, seen=seen)
    found = _waiting(desk, only)
    if call.channel.interactive and not call.yes and not override:
        return _walk_through(call, vault, found)
    if len(found) > 1 or (call.yes and found[0][0].mode == "live"):
        hashes = ", ".join(entry.hash for _, entry in found[:20])
        raise BadInput(
            f"nothing was sent: say which commit you approve, of {hashes}", "add --hash; see: alice-uta git status"
        )
    return _approve(call, vault, found[0], override)


def _waiting(desk: Desk, only: str | None, author: str | None = None) -> list[Found]:
    survey = desk.survey(only, pending.waiting)
    found = [
        (one, entry) for one, entries in survey.answers for entry in entries if author in (None, entry.commit.author)
    ]
    if not found:
        message = "; ".join(["no commit is waiting to be pushed", *survey.failures])
        raise NotFound(message, 'commit what is staged first: alice-uta git commit --message "why"')
    return sorted(found, key=lambda pair: pair[1].commit.at)


def _approve(call: Call, vault: Vault, found: Found, override: str | None, *, seen: Prices | None = None) -> CommitView:
    """`seen` is the prices on a screen that the owner has said yes to already."""
    account, entry = found
    catch_up(account)
    pending.waiting(account)
    while True:
        if not call.yes and seen is None:
            shown = approval.show(account, pending.still_pending(account, entry.hash))
            approval.require_clear(account, entry, shown, override)
            question = f"Send {entry.hash} to {account.id}{' with LIVE money' if account.mode == 'live' else ''}?"
            call.confirm(question, showing=Diff.of(account, shown, entry, note=None))
            seen = prices_of(shown)
        vault.prove(call)
        call.channel.progress(f"pushing {entry.hash}")
        try:
            pushed = approval.push(account, entry.hash, by=call.caller.name, override=override, seen=seen)
            return _concluded(account, pushed)
        except approval.PriceMoved as moved:
            if call.yes or not call.channel.interactive:
                raise
            call.channel.show(Result(note=moved.message))
            seen = None


def _walk_through(call: Call, vault: Vault, found: list[Found]) -> CommitView:
    """A commit that cannot go does not end the walk. The last that was decided is the result."""
    decided: CommitView | None = None
    for place, (account, entry) in enumerate(found, 1):
        if _latest(account, entry).status != "pending":
            continue
        if decided:
            call.channel.show(decided)
            decided = None
        try:
            reviewed = approval.show(account, entry)
            diff = Diff.of(account, reviewed, entry)
            call.channel.show(diff if diff.refusals else diff.but(note=None))
            live = " LIVE" if account.mode == "live" else ""
            question = f"[{place}/{len(found)}]{live} Push {entry.hash}? (y)es, (r)eject, (s)kip, (q)uit: "
            typed = call.channel.ask(question)
            answer = "q" if typed is None else typed.strip().lower()
            if answer in ("q", "quit"):
                break
            if answer in ("y", "yes"):
                approval.require_clear(account, entry, reviewed, None)
                _prove_patiently(call, vault)
                decided = _approve(call, vault, (account, entry), None, seen=prices_of(reviewed))
            elif answer in ("r", "reject"):
                reason = (call.channel.ask("Why? ") or "").strip()[:MAX_TEXT] or "no reason given"
                decided = CommitView.of(
                    account, pending.drop(account, entry.hash, "rejected", call.caller.name, reason)
                )
        except (Refused, Unavailable) as trouble:
            if place == len(found):
                raise
            call.channel.show(Result(note=f"{entry.hash}: {trouble.message}\n{trouble.hint}"))
    return decided or CommitView.of(account, _latest(account, entry))


def _prove_patiently(call: Call, vault: Vault) -> None:
    """A slip of the finger must not pass over a commit that the owner said yes to. The vault ends the guessing."""
    while True:
        try:
            vault.prove(call)
            return
        except Refused as refusal:
            if refusal.code != "wrong-passphrase":
                raise
            call.channel.show(Result(note=refusal.message))


def _await_decisions(call: Call, desk: Desk, asked: list[Found], wait: timedelta) -> None:
    deadline, seen = time.monotonic() + wait.total_seconds(), desk.events.last_id
    call.channel.step_aside()
    call.channel.progress("waiting for the owner")
    while (left := deadline - time.monotonic()) > 0 and not call.channel.is_gone():
        for account in {account for account, _ in asked}:
            pending.waiting(account)
        if all(_latest(*found).status not in ("pending", "pushing") for found in asked):
            return
        seen = max((event.id for event in desk.events.after(seen, wait=min(left, 0.5))), default=seen)


def _latest(account: Account, entry: Entry) -> Entry:
    return account.ledger.entry(entry.hash) or entry


def _concluded(account: Account, entry: Entry, notes: Sequence[str] = ()) -> CommitView:
    """The view of a commit that went out whole. Any other fate is raised, with the view, under its exit code."""
    view, hash = CommitView.of(account, entry), entry.hash
    show = f"see: alice-uta git show --hash {hash}"
    if entry.status == "pushed":
        return view
    if entry.status in ("pending", "pushing"):
        message = "; ".join([f"{hash} waits for the owner's approval, and nothing has been sent", *notes])
        raise AwaitingApproval(
            message, f"tell the owner to run this in their own terminal: alice-uta git push --hash {hash}", result=view
        )
    if entry.status == "unknown":
        message = f"an order of {hash} may or may not have reached the broker; Alice is looking it up"
        raise OutcomeUnknown(message, f"do not place it again; {show}", result=view)
    if entry.status != "failed":
        raise Refused(
            f"{hash} was {entry.status}: {entry.reason or 'no reason given'}", show, code=entry.status, result=view
        )
    index, outcome = next(pair for pair in enumerate(entry.outcomes) if pair[1].status != "sent")
    earlier = f"; the {index} before it went out" if index else ""
    message = f"operation {index + 1} of {hash} was {outcome.status.replace('-', ' ')}: {outcome.reason}{earlier}"
    raise Refused(message, show, code="broker", result=view)
