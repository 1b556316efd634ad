import json
import re
from decimal import Decimal

import jsonschema
import pytest

from alice_uta.brokers.alpaca import mapping
from tests.support.outside import fixture


@pytest.fixture
def at(connect):
    return connect("alpaca")


def sent(at):
    return at.venue.orders_received()[-1].body


def test_a_limit_order_goes_out_with_exact_strings_and_no_cash_amount(at):
    at.trade("buy 1 X --limit-price 14.00")

    expected = {
        "symbol": "AAPL",
        "side": "buy",
        "type": "limit",
        "time_in_force": "day",
        "qty": "1",
        "limit_price": "14",
    }
    assert sent(at) == {**expected, "client_order_id": f"{at.pushed['digest'][:29]}000"}
    at.trade("buy 0.00000001 X")
    assert sent(at)["qty"] == "0.00000001"


def test_prices_are_fitted_before_approval_to_the_step_for_their_size(at):
    assert "150.005 became 150" in at.commit("buy 1 X --limit-price 150.005")["note"]
    assert "0.45678 became 0.4567" in at.commit("buy 1 PENNY --limit-price 0.45678")["note"]
    assert "became 1." in at.commit("buy 1.5 brk-b")["note"]


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("buy 0.5 X --tif gtc", "--tif day"),
        ("buy 0.5 X --stop-loss 90", "whole shares"),
        ("buy 1 X --stop-loss 90 --tif day", "--tif gtc"),
        ("buy 1 X --extended-hours", "limit order"),
        ("buy 0.01 BTC/USD --tif day", "gtc, ioc"),
        ("buy 0.01 BTC/USD --stop-loss 40000", "--stop-loss"),
    ],
)
def test_what_alpaca_would_refuse_or_drop_is_refused_at_staging(at, order, cause):
    assert cause in at.refuses(order)


def test_a_coin_is_one_position_however_it_is_spelled_and_its_late_fee_counts_once(at):
    at.venue.fee = Decimal("0.0025")
    at.trade("buy 0.4 btc-usd")
    assert (sent(at)["symbol"], sent(at)["time_in_force"]) == ("BTC/USD", "gtc")
    assert at.held() == {"BTC/USD": "0.399"}
    assert "max-position-size" in at.alice.push(at.commit("buy 0.2 BTCUSD")["hash"], 4)["error"]["message"]
    assert at("git verify")["ok"]

    at.alice.clock.advance(hours=9)
    at.venue.book("coin fee", "BTC/USD", "-0.001")
    assert "changed by -0.001 (fee)" in at("git sync")["commits"][0]["message"]
    assert at.do("position close --alice-id alpaca:BTC/USD")["filled_qty"] == "0.399"
    assert at("git verify")["ok"]


def test_a_weekend_quote_has_fridays_time_and_says_that_the_market_is_shut(at):
    at.venue.is_open = False

    (quote,) = at.alice("alice-uta contract quote --alice-id alpaca:AAPL")["quotes"]

    assert (quote["as_of"][:10], quote["market_open"], quote["stale"]) == ("2027-01-03", False, False)
    assert not at("market clock")["clocks"][0]["is_open"]


def test_a_dripping_answer_meets_the_deadline(at, impatient):
    impatient()
    at.venue.outage = "drip"
    assert "no answer" in at("account info", code=5)["error"]["message"]
    at.venue.outage = None


@pytest.mark.parametrize(("flags", "host"), [("", "paper-api"), ("--mode live --yes", "api")])
def test_all_traffic_goes_to_the_base_url_and_is_meant_for_the_modes_host(connect, flags, host):
    at = connect("alpaca", flags=flags)
    at.trade("buy 1 X")

    meant = {request.headers["X-Forwarded-Host"] for request in at.venue.requests}
    assert meant == {f"{host}.alpaca.markets", "data.alpaca.markets"}


def test_every_request_and_answer_follows_alpacas_specification(at):
    specs = [
        json.loads(fixture(f"alpaca-openapi/{name}-api.json").read_text(), object_hook=nullable)
        for name in ("trading", "market-data")
    ]
    at.trade("buy 2 X --take-profit 110 --stop-loss 95")
    at.trade("buy 1 BRK.B --stop-price 420 --limit-price 421 --stop-loss 300")
    at.trade("buy 1 PENNY --trail-percent 5")
    at.trade("buy 0.01 BTC/USD")
    at.do("order place --alice-id alpaca:AAPL --side buy --notional 250.50")
    assert (sent(at)["notional"], sent(at).get("qty")) == ("250.5", None)
    at.venue.fault = "lose the reply"
    at.trade("buy 3 X --limit-price 90 --extended-hours", code=6)
    at("git sync")
    new = at.do(f"order modify --order-id {at.shown()['order_id']} --limit-price 91")["order_id"]
    at.do(f"order cancel --order-id {new}")
    at.venue.deposit(5)
    at.venue.split("AAPL", 2)
    at("git sync")
    assert at("contract search --query brk")["contracts"][0]["alice_id"] == "alpaca:BRK.B"

    used = {check(specs, request) for request in at.venue.requests}

    assert len(used) == 14


def nullable(schema):
    """OpenAPI 3.0's way to allow null, in JSON Schema's."""
    return {**schema, "type": [schema["type"], "null"]} if schema.get("nullable") and "type" in schema else schema


def check(specs, request):
    spec, path = next(
        (spec, path)
        for spec in specs
        for path in spec["paths"]
        if re.fullmatch(re.sub("{.*?}", "[^/]+", path), request.path)
    )

    def resolved(part):
        while "$ref" in part:
            *_, section, name = part["$ref"].split("/")
            part = spec["components"][section][name]
        return part

    def validate(value, schema):
        jsonschema.Draft4Validator({"allOf": [schema], "components": spec["components"]}).validate(value)

    operation = spec["paths"][path][request.method.lower()]
    parameters = {each["name"]: each["schema"] for each in map(resolved, operation.get("parameters", []))}
    for name, value in request.query.items():
        is_text = resolved(parameters[name]).get("type") not in ("integer", "boolean")
        validate(value if is_text else json.loads(value), parameters[name])
    if request.body:
        schema = resolved(operation["requestBody"]["content"]["application/json"]["schema"])
        validate(request.body, {**schema, "additionalProperties": False})
    if request.status == 200 and request.answer is not None:
        validate(request.answer, operation["responses"]["200"]["content"]["application/json"]["schema"])
    return request.method, path


def test_the_bodies_recorded_in_alpacas_own_tests_are_read():
    readers = {"/v2/orders": mapping.family, "/v2/positions": mapping.position, "/v2/assets": mapping.instrument}
    read = []
    for case in json.loads(fixture("alpaca-responses/responses.json").read_text()):
        reader = next((read for path, read in readers.items() if case["url_template"].startswith(path)), None)
        if reader and case["status"] == 200 and case["method"] != "DELETE":
            read += map(reader, case["body"] if isinstance(case["body"], list) else [case["body"]])

    assert len(read) >= 10


def test_closing_a_bracketed_position_waits_for_the_leg_that_is_being_cancelled_already(at):
    at.trade("buy 10 X --take-profit 110 --stop-loss 95")

    assert at.do("position close --alice-id alpaca:AAPL")["status"] == "filled"

    assert (at.held(), at.working()) == ({}, [])


def test_cancelling_a_target_shows_that_the_stop_goes_too(at):
    at.trade("buy 10 X --take-profit 110 --stop-loss 95")
    target = next(each["order_id"] for each in at.working() if each["type"] == "limit")

    proposed = at.alice(f"alice-uta order cancel --order-id {target} --message test")

    assert "also cancels sell 10 AAPL stop 95" in proposed["note"]
    assert [each["status"] for each in at.alice.push(proposed["hash"])["operations"]] == ["cancelled"] * 2


def test_a_quantity_that_alpaca_will_not_change_is_refused_at_staging(at):
    at.trade("buy 10 X --take-profit 110 --stop-loss 95")
    leg, fraction = at.working()[0]["order_id"], at.trade("buy 1.5 X --limit-price 95")["order_id"]

    for words, cause in (
        (f"order modify --order-id {leg} --qty 5", "bracket"),
        (f"order modify --order-id {fraction} --qty 2", "whole shares"),
        ("position close --alice-id alpaca:AAPL --qty 4", "cannot be cut down"),
    ):
        assert cause in at.alice.fails(4, f"alice-uta {words}")["message"]


def test_cash_paid_for_shares_in_a_merger_is_no_deposit(at):
    at.trade("buy 100 X")
    at("guard set --type max-daily-loss --value 1000")
    at("git sync")
    at.venue.hold("AAPL", 0)
    at.venue.cash += 10_000
    at.venue.book("merger", "AAPL", 10_000)

    assert at.trade("buy 1 BRK.B")["status"] == "filled"
