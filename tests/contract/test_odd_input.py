"""No flag, duration or script, however odd, gets anything but an answer or a clear error."""

import contextlib
import os
import random
import shlex
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.recipes import RECIPES, SET_UP, Recipe, is_timed
from benchmarks.suites.commands import write_files
from gateway.api import EXECUTE
from gateway.api.values import parse_duration, spell_duration
from gateway.runtime.registry import Registry
from gateway.surfaces.cli.grammar import Grammar

ODD = [
    *(
        "",
        " ",
        "0",
        "-1",
        "1e999",
        "1e-30",
        "nan",
        "9" * 400,
        "9" * 19,
        "٣",
        "\udcff",
        "a" * 5000,
        "%",
        "{x}",
        "'",
        "(",
        ":",
    ),
    *("0001-01-01", "9999-12-31", "1969-12-31T23:59+23:59", "99y", "0s", "../x", "sim:", "sim:..", "x=", "=1", "a\nb"),
]
ELSEWHERE = {"--out", "--file", "--image", "--url", "--base-url", "--port"}  # these name things outside the home
SHARE = 1 if os.environ.get("ALICE_TEST_EVERY_INPUT") else 0.04

TOKENS = [
    *"close open bars sma rsi bbands beta len x 0 1 -1 2.5 1e308 99999999999 'SPY' True None .upper .close".split(),  # noqa: SIM905
    *"( ) [ ] { } , : ; = + - * / // % ** < >= == and or not if else lambda".split(),  # noqa: SIM905
]


@pytest.fixture
def furnished(alice, tmp_path):
    write_files(tmp_path)
    names = {}
    for line in SET_UP:
        if "issue run" not in line:
            names |= alice(line.format(**names).replace("--file ", f"--file {tmp_path}/"))
        names.setdefault("order_id", "sim-2")
    return alice, names | {"n": 1, "day": "01", "id": "1"}


def test_no_value_of_any_flag_is_a_crash(furnished, caplog):
    (alice, names), chance, crashes, tried = furnished, random.Random(1), [], 0
    for command in alice.services.get(Registry).commands():
        if command.effect is EXECUTE or not is_timed(command):
            continue
        flags = RECIPES.get(command.name, Recipe()).flags
        usual = command.example if flags is None else flags.format(**names)
        if ELSEWHERE & set(usual.split()):
            continue
        parser, _ = alice.services.get(Grammar).resolve(command.words[0], command.words[1:])
        for flag in (each for each in parser.flags if not each.is_switch and each.name not in ELSEWHERE):
            words = shlex.split(usual)
            if flag.name in words:
                del words[words.index(flag.name) : words.index(flag.name) + 2]
            for value in (each for each in ODD if chance.random() < SHARE):
                caplog.clear()
                line, tried = f"{command.name} {shlex.join([*words, f'{flag.name}={value}'])}", tried + 1
                alice.run(line)
                crashes += [f"{line[:150]!r}: {each.exc_info[1]!r:.150}" for each in caplog.records if each.exc_info]

    assert tried > 300
    assert not crashes, "\n".join(crashes)


def test_no_script_is_a_crash(furnished, caplog):
    alice, _ = furnished

    @settings(max_examples=int(6000 * SHARE))
    @given(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=9).map(" ".join))
    def run(script):
        for line in ("alice analysis quant --symbol SPY --script", "alice think calc --expression"):
            assert alice.run(f"{line}={shlex.quote(script)}").code in (0, 2, 3)

    run()
    assert not caplog.records


@given(st.text("0123456789.,- smhdwyeE٣", max_size=12) | st.text())
def test_a_duration_is_read_or_refused_and_can_be_spelled_again(text):
    with contextlib.suppress(ValueError):
        span = parse_duration(text)
        assert span >= timedelta(0)
        assert abs(parse_duration(spell_duration(span)) - span) < timedelta(milliseconds=1)
