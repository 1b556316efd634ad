"""The two conversations behind `git push`: a workspace that asks, and the owner who decides."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.core.commits import LogEntry
from alice_uta.core.guard_types import guard_named, installed_guards
from alice_uta.orders import approval, pending
from alice_uta.orders.approval import prices_of
from alice_uta.orders.authority import Prices
from alice_uta.orders.review import review_commit
from alice_uta.reconcile.differences import catch_up
from alice_uta.views.commits import PushView, Touched
from alice_uta.views.diffs import Diff
from gateway.api import (
    AliceError,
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
from gateway.api.call import OWNER_NAME
from gateway.api.values import MAX_TEXT
from gateway.storage.vault import Vault

Found = tuple[Account, LogEntry]


class _Asked(NamedTuple):
    """`trouble` is what kept a grant from being used, and `notes` say why none applied."""

    account: Account
    entry: LogEntry
    trouble: AliceError | None = None
    notes: Sequence[str] = ()


def ask_owner(
    call: Call, registry: AccountRegistry, hash: str | None, only: str | None, wait: timedelta, *, only_ask: bool
) -> PushView:
    """With no hash, it goes through all of the workspace's pending commits, and none of them holds up another."""
    found = [registry.commit(hash)] if hash else _waiting(registry, only, author=call.author)
    for account, entry in found:
        if entry.commit.author != call.author:
            account.announce("authority.refused", call.author, command="alice-uta git push", hash=entry.hash)
            raise Refused(f"{entry.hash} is {entry.commit.author}'s commit, so nothing was asked", code="not-yours")
    asked = [_ask(call, *each, is_named=bool(hash), only_ask=only_ask) for each in found]
    if wait:
        _await_decisions(call, registry, [(each.account, each.entry) for each in asked if not each.trouble], wait)
    return _reported(asked)


def _ask(call: Call, account: Account, entry: LogEntry, *, is_named: bool, only_ask: bool) -> _Asked:
    notes: Sequence[str] = ()
    try:
        if all(each.hash != entry.hash for each in pending.waiting(account)):
            return _Asked(account, entry)
        if not is_named and account.day_of(entry.commit.market_time or entry.commit.at) != account.today():
            notes = ["it is from an earlier day, so no grant sends it unless --hash names it"]
        elif not only_ask:
            try:
                return _Asked(account, approval.push_on_grant(account, entry.hash, call.workspace))
            except approval.NotGranted as reasons:
                notes = reasons.args
        pending.request(account, entry.hash)
    except AliceError as error:
        return _Asked(account, entry, error)
    return _Asked(account, entry, notes=notes)


def _reported(asked: Sequence[_Asked]) -> PushView:
    """The newest commit decides the exit code, unless one is unknown or has failed at the broker."""
    fates = []
    for account, entry, trouble, notes in asked:
        entry = _latest(account, entry)
        fates.append((account, entry, trouble or _failure(entry, notes)))
    rows = [
        Touched(
            hash=entry.hash, account=account.id, status=entry.status, outcome=error.message if error else "it was sent"
        )
        for account, entry, error in fates
    ]
    account, entry, error = max(
        fates[::-1], key=lambda fate: (isinstance(fate[2], OutcomeUnknown), fate[1].status == "failed")
    )
    view = PushView.of(account, entry).but(commits=rows)
    if not error:
        return view
    if sent := [row.hash for row in rows if row.hash != entry.hash and row.status in ("pushed", "failed", "unknown")]:
        error.message = f"orders of {', '.join(sent)} went out; {error.message.replace('nothing', 'nothing of it')}"
    error.result = view
    raise error


def push_as_owner(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    hash: str | None,
    only: str | None,
    override: str | None,
    seen: Prices | None,
) -> PushView:
    if override and not guard_named(override):
        raise BadInput(
            f'no guard "{override}"{did_you_mean(override, installed_guards())}', "see: alice-uta guard list"
        )
    if hash:
        return _approve(call, vault, registry.commit(hash), override, seen=seen)
    found = _waiting(registry, only)
    if call.channel.interactive and not call.yes and not override:
        return _walk_through(call, vault, found)
    account, entry = found[0]
    if len(found) > 1 or (call.yes and (account.mode == "live" or entry.commit.author != OWNER_NAME)):
        hashes = ", ".join(entry.hash for _, entry in found[:20])
        raise BadInput(
            f"nothing was sent: say which commit you approve, of {hashes}", "add --hash; see: alice-uta git status"
        )
    return _approve(call, vault, found[0], override)


def _waiting(registry: AccountRegistry, only: str | None, author: str | None = None) -> list[Found]:
    survey = registry.survey(only, pending.waiting)
    found = [
        (one, entry) for one, entries in survey.answers for entry in entries if author in (None, entry.commit.author)
    ]
    if not found:
        message = "; ".join(["no commit is waiting to be pushed", *survey.failures])
        raise NotFound(message, 'commit what is staged first: alice-uta git commit --message "why"')
    return sorted(found, key=lambda pair: pair[1].commit.at)


def _approve(call: Call, vault: Vault, found: Found, override: str | None, *, seen: Prices | None = None) -> PushView:
    """`seen` is the prices on a screen that the owner has said yes to already."""
    account, entry = found
    catch_up(account)
    pending.waiting(account)
    while True:
        if not call.yes and seen is None:
            shown = review_commit(account, pending.still_pending(account, entry.hash))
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


def _walk_through(call: Call, vault: Vault, found: list[Found]) -> PushView:
    """A commit that cannot go does not end the walk. The last that was decided is the result."""
    decided: PushView | None = None
    for place, (account, entry) in enumerate(found, 1):
        if _latest(account, entry).status != "pending":
            continue
        if decided:
            call.channel.show(decided)
            decided = None
        try:
            reviewed = review_commit(account, entry)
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
                decided = PushView.of(account, pending.drop(account, entry.hash, "rejected", call.caller.name, reason))
        except (Refused, Unavailable) as trouble:
            if place == len(found):
                raise
            call.channel.show(Result(note=f"{entry.hash}: {trouble.message}\n{trouble.hint}"))
    return decided or PushView.of(account, _latest(account, entry))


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


def _await_decisions(call: Call, registry: AccountRegistry, asked: list[Found], wait: timedelta) -> None:
    deadline, seen = time.monotonic() + wait.total_seconds(), registry.events.last_id
    call.channel.step_aside()
    call.channel.progress("waiting for the owner")
    while (left := deadline - time.monotonic()) > 0 and not call.channel.is_gone():
        for account in {account for account, _ in asked}:
            pending.waiting(account)
        if all(_latest(*found).status not in ("pending", "pushing") for found in asked):
            return
        seen = max((event.id for event in registry.events.after(seen, wait=min(left, 0.5))), default=seen)


def _latest(account: Account, entry: LogEntry) -> LogEntry:
    return account.ledger.entry(entry.hash) or entry


def _concluded(account: Account, entry: LogEntry) -> PushView:
    """The view of a commit that went out whole. Any other fate is raised, with the view, under its exit code."""
    view = PushView.of(account, entry)
    if error := _failure(entry):
        error.result = view
        raise error
    return view


def _failure(entry: LogEntry, notes: Sequence[str] = ()) -> AliceError | None:
    hash, show = entry.hash, f"see: alice-uta git show --hash {entry.hash}"
    match entry.status:
        case "pushed":
            return None
        case "pending":
            message = "; ".join([f"{hash} waits for the owner's approval, and nothing has been sent", *notes])
            hint = f"tell the owner to run this in their own terminal: alice-uta git push --hash {hash}"
            return AwaitingApproval(message, hint)
        case "pushing":
            return OutcomeUnknown(f"{hash} is approved, and is being sent now", f"do not place it again; {show}")
        case "unknown":
            message = f"an order of {hash} may or may not have reached the broker; Alice is looking it up"
            return OutcomeUnknown(message, f"do not place it again; {show}")
        case "failed":
            index, outcome = next(pair for pair in enumerate(entry.outcomes) if pair[1].status != "sent")
            earlier = f"; the {index} before it went out" if index else ""
            message = (
                f"operation {index + 1} of {hash} was {outcome.status.replace('-', ' ')}: {outcome.reason}{earlier}"
            )
            return Refused(message, show, code="broker")
    return Refused(f"{hash} was {entry.status}: {entry.reason or 'no reason given'}", show, code=entry.status)
