import shlex

import pytest


def calc(lab, expression, code=0):
    return lab(f"alice think calc --expression={shlex.quote(expression)}", code=code)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("1234567890123456789.01 * 100", "123456789012345678901"),
        ("1.1 ** 2", "1.21"),
        ("2 ** -3", "0.125"),
        ("10 ** 70 + 1", "1" + "0" * 69 + "1"),
        ("1e-8 * 3", "0.00000003"),
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5) + round(0)", "-3"),
        ("round(1250, -2)", "1300"),
        ("floor(1000 / (187.40 - 181.25))", "162"),
        ("-7 // 2 + 7 % 4", "-1"),
        ("sqrt(2.25) + log10(1000)", "4.5"),
        ("mean([1, 2, 6]) + max(1, 2) - min(3, 4) + sum(1, 1)", "4"),
        ("größe = 1_000; größe * 0.07", "70"),
    ],
)
def test_arithmetic_is_exact(lab, expression, value):
    answer = calc(lab, expression)

    assert (answer["value"], answer["exact"]) == (value, True)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("2 / 3", "0." + "6" * 33 + "7"),
        ("sqrt(2)", "1.414213562373095048801688724209698"),
        ("log(8, 2)", "3"),
        ("ln(e)", "1"),
        ("8 ** (1 / 3)", "2"),
        ("round((1 + 0.05 / 365) ** (365 * 30), 6)", "4.481229"),
    ],
)
def test_what_cannot_be_exact_says_so(lab, expression, value):
    answer = calc(lab, expression)

    assert (answer["value"], answer["exact"]) == (value, False)
    assert "Rounded" in answer["note"]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("5 + 1 / 0", "column 5: this divides by zero"),
        ("sqrt(-1)", "no value"),
        ("ln(0)", "no value"),
        ("sqr(4)", 'did you mean "sqrt"'),
        ("sqrt(4, 2)", "too many"),
        ("2 ^ 3", "write ** for a power"),
        ("1,500 * 2", "no thousands separator"),
        ("200 * 5%", "percent sign"),
        ("9 ** 9 ** 9", "too large"),
        ("1e999999999", "digits"),
        ("a = 10 ** 9000; a * a", "digits"),
        ("(1).real", "not part of the language"),
        ("True + 1", "not part of the language"),
    ],
)
def test_a_sum_with_no_answer_names_its_cause(lab, expression, cause):
    error = calc(lab, expression, code=2)["error"]

    assert cause in f"{error['message']} {error['hint']}"
