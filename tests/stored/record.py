"""`python -m tests.stored.record NAME` adds a home of today's formats here. One that is here never changes."""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

from alice_workspace.chat.conversations import Conversations
from benchmarks.suites.commands import write_files
from gateway.api.workspaces import Workspaces
from gateway.storage import vault
from tests.support.desk import InProcess, StoppedClock
from tests.support.schedules import Schedules
from tests.venues.accounts import Connected
from tests.venues.alpaca import Alpaca

HERE = Path(__file__).parent
LEFT_OUT = {"cache", "run", "hooks", ".claude", ".agents"}  # all made again on demand

READS = [
    *(f"alice-uta {words}" for words in ("git log", "guard list", "grant list", "order history", "order trades")),
    *(f"alice-uta {words} --account replay" for words in ("account portfolio", "account pnl", "account history")),
    "alice-uta git status --workspace research",
    *(f"alice-workspace {words}" for words in ("inbox read", "issue list", "issue runs", "track search")),
    "alice brain log --workspace research",
    "alice chat read",
    "alice config get --key trading.approval_expiry",
    "alice events --type commit",
    "alice market bars --symbol SPY --since 2023-01-03 --as-of 2023-01-10",
    "alice rss grep --pattern tariffs",
    "alice secret list",
]


def live(alice, folder):
    """A little of everything that is stored."""
    schedules = Schedules(alice)
    research = schedules.workspace
    write_files(folder)
    alice(f"alice market import --symbol SPY --file {folder}/bars.csv")
    alice(f"alice rss import --file {folder}/news.jsonl")
    alice("alice-uta account add --id replay --broker sim --start 2023-01-03")
    alice(f"alice-uta sim load --alice-id replay:SPY --file {folder}/bars.csv")
    alice.push(alice.commit("buy 100 SPY --stop-loss 50", account="replay", workspace=research)["hash"])
    alice("alice-uta sim dividend --alice-id replay:SPY --amount 1.5 --on 2023-01-10")
    alice("alice-uta sim advance --account replay --to 2023-01-20")
    alice.trade("sell 40 SPY --reduce-only", account="replay")
    alice(f"alice-uta git reject --hash {alice.commit('buy 9 ACMECO', workspace=research)['hash']} --reason 'Too soon'")
    alice.commit("buy 5 ACMECO", workspace=research)
    alice("alice-uta order place --alice-id sim:BOLTCO --side buy --qty 1", workspace=research)
    alice("alice-uta grant add --workspace research --account replay --max-order-value 2000 --expires 7d")
    alice("alice config set --key trading.approval_expiry --value 2d")
    alice("alice secret set --name fred", secrets={"key": "made-up"})
    alice(f"alice-workspace inbox push --doc {folder}/note.md --workspace research")
    alice("alice-workspace track add --name 'Rates' --type thesis", workspace=research)
    alice("alice brain remember --text 'Flat until CPI'", workspace=research)
    schedules.write("hourly", "when: {kind: every, every: 1h}")
    schedules.pass_(hours=1)
    converse(alice)
    alice.set_passphrase()
    venue = Alpaca(alice.clock.now).start()
    Connected(alice, venue, "alpaca").add().trade("buy 10 X")
    venue.stop()


def converse(alice):
    conversation = alice.services.get(Conversations).of(alice.services.get(Workspaces).main(), "default")
    conversation.add("user", "owner", "What do I hold?")
    conversation.add("assistant", "claude", "SPY.")


def anonymous(member):
    is_kept = LEFT_OUT.isdisjoint(Path(member.name).parts)
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if is_kept else None


def record(name):
    os.environ["ALICE_OFFLINE"], vault.SCRYPT_COST = "1", 16
    with tempfile.TemporaryDirectory() as folder:
        alice = InProcess(Path(folder, "home"))
        live(alice, Path(folder))
        alice.clock = StoppedClock(alice.clock.now())
        alice.restart()
        answers = {"at": alice.clock.now().isoformat(), "reads": {line: alice(line) for line in READS}}
        alice.close()
        Path(folder, "answers.json").write_text(json.dumps(answers).replace(folder, "FOLDER"))
        with tarfile.open(HERE / f"{name}.tar.gz", "x:gz") as archive:
            for part in ("home", "answers.json"):
                archive.add(Path(folder, part), part, filter=anonymous)


if __name__ == "__main__":
    record(sys.argv[1])
