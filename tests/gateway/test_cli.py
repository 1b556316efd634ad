import csv
import io
import json
import subprocess

import pytest

from tests.support.desk import place
from tests.support.outside import program

HOSTILE = "=1+1 [/b]\nfake\trow \x1b[2J\u202e"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("alice analysis chart --symbol SPY --out spy.png", "takes --image"),
        ("alice-uta account pnl --since 3m", "whole days or weeks"),
        ("alice-uta account pnl --since 2027-01-04T15:00", "write a day"),
        ("alice-uta order place --side buy", "--alice-id is required"),
        ("alice-uta git commit --message two words", "follows no flag"),
        ("alice-uta git commit --message", "--message needs a value"),
        ("alice-uta git log --fields hsh", '"hash"'),
        ("alice-uta git log --limit 0", "--limit"),
        (place("buy 1 ACMECO --qty 100"), "--qty is given 2 times"),
        *[(place(f"buy {qty} ACMECO"), f'--qty "{qty}"') for qty in ("1e400", "1_0", "NaN", "0", "-1", "1,5")],
    ],
)
def test_misuse_exits_2_and_names_the_cause(alice, line, says):
    assert says in alice.fails(2, line)["message"]


def test_a_failure_is_in_words_on_stderr_and_an_object_on_stdout(alice):
    answer = alice.run("alice-uta account info --account simm --json")

    assert answer.code == 3
    assert answer.err == 'error: no account "simm"; did you mean "sim"?\nhint: see: alice-uta account list\n'
    assert set(answer.json["error"]) == {"code", "message", "hint", "retryable"}


def test_a_list_is_paged_and_says_what_it_left_out(alice, tmp_path):
    for number in range(60):
        alice(f"{place('buy 1 ACMECO')} --message '{number} {'x' * 300}'")

    text, page = alice.run("alice-uta git log").out, alice("alice-uta git log --limit 5 --offset 2")
    alice.run(f"alice-uta git log --out {tmp_path}/all.json")

    shown = text.count("ACMECO")
    assert len(text.encode()) < 8192
    assert f"rows 1-{shown} of 60; next: --offset {shown}" in text
    assert (page["total"], page["next_offset"], page["commits"][0]["message"][:2]) == (60, 7, "57")
    assert len(json.loads((tmp_path / "all.json").read_text())["commits"]) == 60
    assert len(alice.run("alice-uta git log --csv").out.splitlines()) == 61


def test_text_stays_text_in_every_format(alice):
    alice(f"{place('buy 1 ACMECO')} --message '{HOSTILE}'")
    line = "alice-uta git log --fields message"

    piped, terminal = alice.run(line).out, alice.run(line, width=100).out
    table = list(csv.reader(io.StringIO(alice.run(f"{line} --csv").out)))

    assert piped.splitlines()[-1] == "=1+1 [/b] ⏎ fake row \ufffd[2J\ufffd"
    assert "[/b] ⏎ fake row" in terminal
    assert table[1][0].startswith("'=1+1")
    assert alice(line)["commits"] == [{"message": HOSTILE}]


def test_a_narrow_terminal_never_cuts_a_number(alice):
    alice.price("BTC/USD", "1234567.891")

    assert "1,234,567.891" in alice.run("alice-uta contract quote --alice-id sim:BTC/USD", width=40).out


def test_nothing_prompts_without_a_terminal(alice):
    hash = alice.commit("buy 1 ACMECO")["hash"]

    assert "--yes" in alice.fails(2, f"alice-uta git push --hash {hash}")["hint"]
    assert alice.held() == {}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("or", "order"),
        ("help or", "order"),
        ("order pl", "place"),
        ("order place --si", "--side"),
        ("order place --side ''", "buy sell"),
    ],
)
def test_completion_follows_the_declarations(alice, typed, offered):
    assert alice.run(f"alice-uta __complete {typed}").out.split() == offered.split()


def test_the_bash_script_completes(installed):
    script = """eval "$(alice completion --shell bash)"
        COMP_WORDS=(alice-uta git pu) COMP_CWORD=2; _alice_complete alice-uta; echo "${COMPREPLY[@]}" """

    done = subprocess.run([program("bash"), "-c", script], env=installed.env, capture_output=True, text=True)

    assert done.stdout == "push\n"


@pytest.mark.parametrize(
    ("typed", "offered"), [("order place --side ", "buy sell"), ("sim load --file ba", "bars.csv")]
)
def test_the_fish_script_completes_an_empty_word_and_a_file(installed, tmp_path, typed, offered):
    (tmp_path / "bars.csv").touch()
    command = [program("fish"), "-N", "-c", f"alice completion --shell fish | source; complete -C 'alice-uta {typed}'"]

    done = subprocess.run(command, env=installed.env, cwd=tmp_path, capture_output=True, text=True)

    assert (done.stdout.split(), done.stderr) == (offered.split(), "")


def test_the_zsh_script_loads_where_completion_was_never_set_up(installed):
    script = 'eval "$(alice completion --shell zsh)"; echo $_comps[alice-uta]'

    done = subprocess.run([program("zsh"), "-fc", script], env=installed.env, capture_output=True, text=True)

    assert (done.stdout, done.stderr) == ("_alice_complete\n", "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("alice-uta account add --id 'my account' --broker sim", "write up to 40 lower-case letters"),
        ("alice config set --key portfolio.currency --value euros!", "write a currency's code"),
        ("alice rss add --url nonsense", "is not a web address"),
    ],
)
def test_a_value_of_the_wrong_form_is_explained_in_words(alice, line, cause):
    assert cause in alice.fails(2, line)["message"]
