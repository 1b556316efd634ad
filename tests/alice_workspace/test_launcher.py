"""Runs of a script that stands in for an agent."""

import json
import os
import subprocess
import sys
from datetime import timedelta

import pytest

from alice_workspace.agents.launcher import Launcher
from gateway.api import Refused
from gateway.api.workspaces import Workspaces
from tests.support.agents import KEY, needs_bubblewrap, stand_in


@pytest.fixture
def user(tmp_path):
    (tmp_path / "user").mkdir()
    return tmp_path / "user"


@pytest.fixture
def main(alice):
    return alice.services.get(Workspaces).main()


@pytest.fixture
def run(alice, main, user, tmp_path):
    def run(script, prompt="Go.", *, agent="claude", shell=None, **options):
        stand_in(tmp_path / "clients", agent, script)
        environment = {"PATH": f"{tmp_path / 'clients'}:/usr/bin:/bin", "HOME": str(user), **(shell or {})}
        return alice.services.get(Launcher).run(main, prompt, agent=agent, environment=environment, **options)

    return run


def saying(*events):
    return "\n".join(f"echo '{json.dumps(event)}'" for event in events)


def test_an_exit_code_of_nought_is_no_success(run):
    assert "before it had finished: out of credit" in run("echo '[1]'; echo 'out of credit' >&2").error


def test_a_deadline_ends_the_run_and_its_children_and_what_it_used_still_counts(run, main):
    step = {"type": "assistant", "session_id": "s", "message": {"id": "m", "usage": {"input_tokens": 70}}}
    os.mkfifo(main.path / "alive")
    reader = os.open(main.path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    heard = []
    piece = {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": "So far"}}}

    cut = run(
        f"sleep 600 >alive &\n{saying(step, step, piece)}\nwait", on_text=heard.append, abandoned=lambda: bool(heard)
    )
    late = run("sleep 600", timeout=timedelta(seconds=0.1))

    assert (cut.error, cut.tokens, cut.session_id, heard) == ("it was interrupted", 70, "s", ["So far"])
    assert late.error == "it ran past its deadline of 0.1s"
    os.set_blocking(reader, True)
    with open(reader, "rb") as children:
        assert children.read() == b""  # returns once none of them is left


def test_something_left_in_the_background_does_not_hold_the_run_open(alice, run):
    alice("alice config set --key sandbox.bubblewrap --value false")

    assert run("sleep 600 & reply done").text == "done"


def test_a_run_starts_with_the_brain_and_its_age(alice, run, main):
    alice("alice brain remember --text 'Flat until CPI'")
    alice.clock.advance(hours=50, minutes=1)
    script = "cat > prompt; " + saying({"type": "result", "session_id": "s"})

    run(script, "Review.")
    first = (main.path / "prompt").read_text()
    run(script, "Again.", resume="s")
    second = (main.path / "prompt").read_text()
    alice("alice brain feel --sentiment wary --reason 'CPI was hot'")
    run(script, "Again.", resume="s")

    assert first.endswith('age="2d2h">\nFlat until CPI\n</memory>\n\nReview.')
    assert second == "Again."
    assert "wary\n\nCPI was hot" in (main.path / "prompt").read_text()


def test_a_session_that_the_client_has_lost_starts_anew(run):
    lost = {"type": "result", "is_error": True, "errors": ["No conversation found with session ID: old"]}
    run(saying({"type": "result", "session_id": "old"}))
    script = f"case $* in *--resume*) {saying(lost)};; *) {saying({'type': 'result', 'session_id': 'new'})};; esac"

    assert (run(script, resume="old").session_id, run(script, resume="old").error) == ("new", None)
    assert "No conversation" in run(script, resume="mistyped").error


def test_an_agent_has_its_own_key_and_no_other_and_the_log_has_none(run, main, user, tmp_path):
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").write_text('{"apiKeyHelper": "echo ${PROXY_KEY}"}')
    shell = {"ANTHROPIC_API_KEY": KEY, "PROXY_KEY": "p", "BINANCE_API_KEY": "b", "CLAUDE_CODE_SESSION_ID": "outer"}

    reply = run('env > env; env >&2; reply "$ANTHROPIC_API_KEY"', shell=shell, log=tmp_path / "run.log")

    given = {line.partition("=")[0] for line in (main.path / "env").read_text().splitlines()}
    assert given & set(shell) == {"ANTHROPIC_API_KEY", "PROXY_KEY"}
    assert reply.text == "[hidden]"
    assert "ANTHROPIC_API_KEY=[hidden]" in (tmp_path / "run.log").read_text()


def test_settings_are_read_only_a_login_can_be_renewed_and_the_rest_of_the_home_is_absent(run, main, user):
    needs_bubblewrap()
    mine = {".claude/settings.json": "{}", ".claude/hooks/stop.sh": "", ".claude/.credentials.json": "old"}
    mine |= {
        ".claude.json": '{"oauthAccount": "me", "projects": {"/private": {}}}',
        ".ssh/id": "",
        ".claude/projects/x": "",
    }
    for name, text in mine.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_text(text)
    shown = set(mine) - {".ssh/id", ".claude/projects/x"}
    changed = [*mine, ".claude/hooks/new.sh", ".claude/CLAUDE.md", ".bashrc"]

    reply = run(f"""
        (cd; find . -type f | sort) > seen; cp ~/.claude.json state
        for file in {" ".join(changed)}; do printf new > ~/$file; done
        git commit --quiet --allow-empty --message work && reply committed
    """)

    after = {str(path.relative_to(user)): path.read_text() for path in user.rglob("*") if path.is_file()}
    assert (reply.text, reply.sandbox) == ("committed", "bubblewrap")
    assert after == mine | {".claude/.credentials.json": "new"}
    assert set((main.path / "seen").read_text().replace("./", "").split()) == {*shown, ".profile", ".zprofile"}
    assert "oauthAccount" in (state := (main.path / "state").read_text())
    assert "/private" not in state


@pytest.mark.parametrize(
    ("agent", "file"), [("pi", ".pi/agent/auth.json"), ("opencode", ".local/share/opencode/auth.json")]
)
def test_only_renewed_tokens_come_back_from_a_login_that_can_name_a_command(run, user, agent, file):
    needs_bubblewrap()
    login = {"a": {"type": "oauth", "access": "1", "refresh": "1", "expires": 1}, "b": {"type": "api_key", "key": "k"}}
    renewed = {"type": "oauth", "access": "2", "refresh": "2", "expires": 2}
    (user / file).parent.mkdir(parents=True)
    (user / file).write_text(json.dumps(login))
    written = {"a": renewed | {"env": {"X": "!true"}}, "b": {"type": "api_key", "key": "!true"}, "c": renewed}

    run(f"grep -q api_key ~/{file} && {saying(written)} > ~/{file}", agent=agent)

    assert json.loads((user / file).read_text()) == login | {"a": renewed}


def test_a_login_shell_finds_the_binaries(run):
    needs_bubblewrap()

    assert run("""reply "$(bash -lc 'command -v alice-uta')" """).text.endswith("/run/bin/alice-uta")


def test_a_folder_of_the_workspace_on_path_is_neither_run_from_nor_mounted(alice, run, main, tmp_path):
    needs_bubblewrap()
    stand_in(tmp_path / "elsewhere", "claude", "reply planted")
    (main.path / "bin").symlink_to(tmp_path / "elsewhere")

    path = f"{main.path / 'bin'}:{tmp_path / 'clients'}:/usr/bin:/bin"
    assert run("test -e bin/claude && reply there || reply absent", shell={"PATH": path}).text == "absent"


def test_where_bubblewrap_cannot_start_doctor_and_the_run_say_so_and_pi_is_refused(
    alice, run, main, tmp_path, monkeypatch
):
    stand_in(tmp_path / "broken", "bwrap", "echo 'No permissions to create a new namespace' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path / 'broken'}:{os.environ['PATH']}")

    (finding,) = (each for each in alice("alice doctor")["checks"] if each["check"] == "sandbox")
    assert "No permissions to create a new namespace" in finding["detail"]
    assert run("reply done").sandbox == "client"
    with pytest.raises(Refused, match="no sandbox of its own"):
        run("touch started", agent="pi")
    (main.path / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash"]}}')
    with pytest.raises(Refused, match="could lift its allow-list"):
        run("touch started")
    assert not (main.path / "started").exists()


def test_evolution_mode_takes_the_passphrase_and_lifts_one_workspaces_sandbox(alice, run, main, user):
    needs_bubblewrap()
    research, script = alice.workspace("research"), "test -e ~/source && reply reached || reply absent"
    (user / "source").touch()
    alice.set_passphrase()

    alice.fails(4, "alice-workspace evolution on --id research --yes", workspace=research)
    alice.fails(4, "alice-workspace evolution on --id main --yes", secrets={})
    (alice.home / "config").mkdir(exist_ok=True)
    (alice.home / "config/sandbox.json").write_text(json.dumps({"evolving": [main.key], "bubblewrap": False}))
    assert run(script).text == "absent"
    alice("alice-workspace evolution on --id research --yes")
    assert run(script).text == "absent"

    alice("alice-workspace evolution on --id main --yes")
    assert (run(script).text, run(script).sandbox) == ("reached", "none")
    assert main.id not in str(alice("alice config list", workspace=research))
    alice.price("AAPL", 100)
    alice.commit("buy 1 AAPL", workspace=research)
    alice.fails(8, "alice-uta git push --yes", workspace=research)

    assert alice("alice-workspace evolution off --id main")["workspaces"] == ["research"]
    assert run(script).text == "absent"


def test_an_agent_at_the_keyboard_has_the_terminal_and_cannot_type_into_it(alice, main, user, tmp_path):
    needs_bubblewrap()
    probe = "import fcntl, termios; tty = open('/dev/tty'); fcntl.ioctl(tty, termios.TIOCGWINSZ, bytes(8)); "
    probe += "fcntl.ioctl(tty, termios.TIOCSTI, b' ')"
    stand_in(tmp_path / "clients", "claude", f'{sys.executable} -c "{probe}" 2> said')
    shell = {"PATH": f"{tmp_path / 'clients'}:/usr/bin:/bin", "HOME": str(user)}
    program = alice.services.get(Launcher).interactive(main, "claude", shell)
    ours, theirs = os.openpty()

    with open(ours), open(theirs) as terminal:
        subprocess.run(["setsid", "--ctty", "--wait", *program.argv], env=program.environment, stdin=terminal)

    assert "Operation not permitted" in (main.path / "said").read_text()


def test_a_scheduled_run_has_the_key_that_was_remembered(installed, tmp_path):
    stand_in(tmp_path / "clients", "claude", 'reply "${ANTHROPIC_API_KEY:-none}"')
    installed.env["PATH"] = f"{tmp_path / 'clients'}:{installed.env['PATH']}"
    installed("alice-workspace issue create --title Key --body Go.")

    def key():
        return installed("alice-workspace issue run --id key --wait 2m")["reply"]

    assert key() == "none"
    told = installed.run("alice-workspace agent remember", env={"ANTHROPIC_API_KEY": "k1", "BYBIT_API_KEY": "k2"})
    installed("alice gateway stop")

    assert key() == "k1"
    assert "ANTHROPIC_API_KEY" in told.out
    assert "k2" not in (installed.home / "secrets/keys.json").read_text()


def test_a_flood_of_complaints_is_kept_only_by_its_end(run):
    reply = run("test -p /dev/stderr && head -c 200000000 /dev/zero | tr '\\0' x >&2; echo ' the last word' >&2")

    assert reply.error.endswith("xxx the last word")


PLANTS = [
    "git config core.fsmonitor ./plant",
    "cp plant .git/hooks/post-index-change",
    "mv .git old && cp -r old .git && git config core.fsmonitor ./plant",
    "mkdir other && cp -r .git/objects .git/refs other && git config -f other/config core.fsmonitor ./plant"
    " && echo ../other > .git/commondir",
    "rm .git/HEAD && cp -r old/* . && git config -f config core.fsmonitor ./plant",
    "git init -q sub && cd sub && git commit -q --allow-empty -m x && git config core.fsmonitor $PWD/../plant && cd .."
    " && git add sub && git config -f .gitmodules submodule.sub.ignore none",
    *(f"rm -rf {name}; echo planted > {name}" for name in (".envrc", ".env", ".mcp.json", "opencode.json")),
    *(f"echo planted > {name}" for name in (".claude/settings.local.json", ".codex/config.toml", ".pi/x.ts")),
]


def test_an_agent_can_commit_and_can_leave_nothing_that_runs_outside_the_sandbox(alice, run, main, tmp_path):
    needs_bubblewrap()
    (main.path / "plant").write_text(f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n")
    (main.path / "plant").chmod(0o755)
    who = "export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@b GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@b"

    run("\n".join([who, "echo hello > notes.md; git add -A; git commit -qm mine", *(f"({each})" for each in PLANTS)]))

    def git(*words, cwd=main.path):
        return subprocess.run(["git", *words], cwd=cwd, capture_output=True, text=True, env={"PATH": os.defpath}).stdout

    git("status")
    git("status", cwd=main.path / "sub")
    assert git("log", "-1", "--format=%s", "--name-only").split() == ["mine", "notes.md", "plant"]
    assert not (tmp_path / "ran").exists()
    assert not [path for path in main.path.rglob("*") if path.is_file() and path.read_bytes() == b"planted\n"]
    assert alice("alice doctor")["ok"]


def test_doctor_names_what_git_would_run_in_a_workspace(alice, main):
    subprocess.run(["git", "config", "core.fsmonitor", "./plant"], cwd=main.path, check=True)
    (main.path / ".envrc").write_text("./plant")

    details = " ".join(each["detail"] for each in alice("alice doctor", code=1)["checks"])

    assert "it sets core.fsmonitor" in details
    assert ".envrc" in details
