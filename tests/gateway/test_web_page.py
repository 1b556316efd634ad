"""The page in the system's Chromium, against the installed gateway."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.agents import stand_in
from tests.support.desk import PASSPHRASE, place
from tests.support.isolation import loopback_only
from tests.support.outside import program

expect.set_options(timeout=15_000)


@pytest.fixture
def chromium():
    def launch():
        return playwright.chromium.launch(executable_path=program("chromium")).new_context()

    with sync_playwright() as playwright:
        yield launch


def answer(page, button):
    page.get_by_role("dialog").get_by_role("button", name=button, exact=True).click()


@loopback_only
def test_a_day_at_the_page(installed, chromium, tmp_path):
    stand_in(tmp_path / "bin", "claude", "grep -q 'How is AAPL' && reply 'It is **flat**.'")
    installed.env["PATH"] = f"{tmp_path / 'bin'}:{installed.env['PATH']}"
    installed.price("AAPL", 100)
    research = installed.workspace("research")
    installed.set_passphrase()
    browser, complaints = chromium(), []
    browser.on("console", lambda message: complaints.append(message.text))
    browser.on("weberror", lambda error: complaints.append(error.error))
    page = browser.new_page()

    page.goto(installed("alice web --no-open")["url"])
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    installed(f"{place('buy 10 AAPL')} --message Oversold", workspace=research)
    expect(page.get_by_text("Oversold")).to_be_visible()
    expect(page).to_have_title("(1) Approvals · Alice")

    other = browser.new_page()
    other.goto(page.url)
    for tab in (page, other):
        tab.get_by_role("button", name="Approve").click()
    for tab in (page, other):  # neither waits for its answer
        tab.evaluate("document.querySelector('dialog form').requestSubmit()")
    for tab in (page, other):
        expect(tab.locator("#outcome, .told").get_by_text("filled").or_(tab.get_by_role("alert"))).to_be_visible()
    assert sorted(tab.get_by_role("alert").count() for tab in (page, other)) == [0, 1]
    assert (installed.held(), installed("alice-uta order trades")["total"]) == ({"AAPL": "10"}, 1)
    other.close()
    page.reload()

    second = installed.commit("buy 20 AAPL", workspace=research)["hash"]
    page.get_by_role("button", name="Approve").click()
    installed.price("AAPL", 110)
    answer(page, "Send")
    expect(page.locator("#outcome")).to_contain_text("has moved")
    expect(page.get_by_role("dialog")).to_be_hidden()  # or a double click would send it at the new price
    page.get_by_label("Dismiss").click()
    page.get_by_role("button", name="Reject").click()
    page.get_by_label("Reason").fill("Too large")
    answer(page, "Reject")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert installed(f"alice-uta git show --hash {second}")["reason"] == "Too large"

    page.get_by_role("link", name="Chat").click()
    page.get_by_label("Message").fill("How is AAPL?")
    page.keyboard.press("Enter")
    expect(page.locator("#messages strong")).to_have_text("flat")
    assert page.get_by_text("How is AAPL?").filter(visible=True).count() == 1

    page.get_by_role("link", name="Portfolio").click()
    page.get_by_role("row", name="sim:AAPL").get_by_role("button", name="Close").click()
    answer(page, "Close")
    expect(page).to_have_title("(1) Portfolio · Alice")
    assert installed.held() == {"AAPL": "10"}

    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Guards").click()
    limit = page.get_by_role("row", name="max-position-size").filter(has_text="sim")
    limit.get_by_role("button", name="Change").click()
    page.get_by_label("Value").fill("1")
    answer(page, "Change")
    expect(limit.get_by_role("cell", name="1", exact=True)).to_be_visible()
    assert installed.commit("buy 20 AAPL")["guards"] == "refused"

    page.get_by_role("link", name="Trading").click()
    page.get_by_label("Approval expiry").fill("2h")
    page.get_by_role("button", name="Halt").click()
    answer(page, "Halt")
    expect(page.get_by_role("link", name="sim: halted")).to_be_visible()
    page.get_by_label("Approval expiry").press("Enter")  # what was typed has outlasted the refresh
    page.get_by_role("button", name="Save trading.approval_expiry").wait_for(state="hidden")
    assert installed("alice config get --key trading.approval_expiry")["value"] == "2h"
    assert complaints == []

    page.get_by_role("link", name="Events").click()
    page.wait_for_url("**/events")
    browser.set_offline(True)
    installed("alice-uta account resume")
    browser.set_offline(False)
    expect(page.get_by_role("cell", name="account.resumed").first).to_be_visible(timeout=30_000)

    installed("alice lock")
    expect(page.get_by_text("Signed out")).to_be_visible()
