import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.api import BadInput
from tests.contract.test_contract import GRAMMAR

ORDER = "alice-uta order place --alice-id sim:ACMECO --side buy"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            "alice market bars --ticker SPY --start 2020-01-02 --end=2020-02-03 -n 5",
            "alice market bars --symbol SPY --since 2020-01-02 --as-of=2020-02-03 --limit 5",
        ),
        (f"{ORDER} --shares 10 --limit 5", f"{ORDER} --qty 10 --limit-price 5"),
        ("alice-uta order cancel --id sim-1", "alice-uta order cancel --order-id sim-1"),
        ("alice-uta git commit 'why not'", "alice-uta git commit --message 'why not'"),
        ("alice-uta account info sim", "alice-uta account info --account sim"),
        ("alice config set a.b 2", "alice config set --key a.b --value 2"),
        ("alice-uta position rebalance --target A=1 B=2", "alice-uta position rebalance --target A=1 --target B=2"),
        ("alice-uta ordr list", "alice-uta order list"),
        ("alice-uta push", "alice-uta git push"),
        ("alice order list", "alice-uta order list"),
        ("alice uta git status", "alice-uta git status"),
        ("alice quote AAPL", "alice market quote --symbol AAPL"),
        ("alice-uta market quote --symbol AAPL", "alice market quote --symbol AAPL"),
        ("alice news search --query oil", "alice rss grep --pattern oil"),
        ("alice-uta position list", "alice-uta account portfolio"),
        ("alice-workspace inbox list", "alice-workspace inbox read"),
    ],
)
def test_a_guess_with_one_reading_is_given_the_whole_line(alice, typed, meant):
    assert alice.fails(2, typed)["hint"] == f"try: {meant} --json"


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        (f"{ORDER} --qty 1 --stop 5", '"--stop-price" or "--stop-loss"'),
        (f"{ORDER} --amount 100", '"--qty" or "--notional"'),
        (f"{ORDER} --qty 1 --dry-run", "it takes --alice-id"),
        (f"{ORDER} --shares many", '"--qty"'),
        ("alice-uta git commit --message two words", "quote a value that has spaces"),
        ("alice-uta git push --force", "it takes --hash"),
        ("alice-workspace issue close --id a", '"close"; it has comment'),
        (f"alice-uta git commit {'x' * 3000}", "follows no flag"),
    ],
    ids=lambda text: text[-30:],
)
def test_no_line_is_offered_that_drops_a_word_or_picks_a_meaning(alice, typed, says):
    error = alice.fails(2, typed)

    assert says in error["message"]
    assert not error["hint"].startswith("try:")


@given(st.lists(st.sampled_from(["--", "-", "", "-y=1", "-m", "-mx", "--target", "--targets=", "--file", "A=1"])))
def test_any_words_are_read_or_refused(argv):
    parser, _ = GRAMMAR.resolve("alice-uta", ["position", "rebalance"])
    with contextlib.suppress(BadInput):
        arguments, _ = parser.parse(argv)
        assert set(arguments) <= {"target", "file", "message"}
