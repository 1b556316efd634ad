"""1,000 issues in 50 workspaces, of every kind. None is due for at least half a day."""

import random
from datetime import UTC, datetime, timedelta

from alice_workspace.workspaces.provision import Provisioner
from gateway.app import assemble

ZONES = ["America/New_York", "Europe/Berlin", "Asia/Tokyo", "Australia/Sydney", "UTC"]
BODY = "Read the portfolio and the news on what it holds. Write notes/today.md, and push it if it matters.\n" * 5


def fill(home, issues=1000, workspaces=50):
    services, chance = assemble(home), random.Random(6)
    try:
        folders = [services.get(Provisioner).create(f"team{n}").path / ".alice/issues" for n in range(workspaces)]
    finally:
        services.close()
    for number in range(issues):
        priority = chance.choice(["high", "medium", "low"])
        text = f"---\ntitle: Watch {number}\npriority: {priority}\n{_trigger(chance)}\n---\n{BODY}"
        (folders[number % workspaces] / f"watch-{number}.md").write_text(text)


def _trigger(chance):
    later = datetime.now(UTC) + timedelta(days=chance.randint(3, 25))
    cron = f'cron: "{chance.randrange(60)} {chance.randrange(24)} {later.day} * *", timezone: {chance.choice(ZONES)}'
    return chance.choice(
        [
            f"when: {{kind: cron, {cron}}}",
            f"when: {{kind: cron, {cron}}}\ncommand: alice-uta account portfolio",
            f"when: {{kind: every, every: {chance.randint(12, 200)}h}}",
            f"when: {{kind: at, at: {later.isoformat(timespec='minutes')}}}",
            "when: {kind: event, event: account.halted}",
            f'when: {{kind: news, pattern: "merger of T{chance.randrange(10**6)}X"}}',
            "status: backlog",
        ]
    )
