"""What reaches the owner, where, and in what shape."""

import io
import json
from itertools import count
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from alice_workspace.inbox import Inbox
from gateway.api.workspaces import Workspaces
from gateway.surfaces.telegram.text import Span, of_markdown, parts
from tests.support.bot_api import Failure, units


def push(alice, comments, flags="", **options):
    alice(f"alice-workspace inbox push --comments '{comments}' {flags}", **options)


def texts(phone):
    return [message["text"].removeprefix("From owner\n") for message in phone.sent[1:]]


def failing(status, when=lambda number: True, **parameters):
    numbers = count(1)

    def fail(method):
        if method == "sendMessage" and when(next(numbers)):
            raise Failure(status, "scripted", **parameters)

    return fail


def png(width, height):
    Image.new("RGB", (width, height)).save(file := io.BytesIO(), "png")
    return file.getvalue()


def test_entries_follow_the_owner_to_the_channel_that_they_last_used(alice, phone, model):
    alice("alice chat configure --channel research")

    def tell(words):
        push(alice, words)
        phone.deliver()

    tell("First")
    alice("alice chat ask --channel research --message Hello")
    alice("alice chat ask --message 'Not the owner'", workspace=alice.workspace("other"))
    tell("Second")
    alice("alice config set --key telegram.always --value true")
    tell("Third")
    alice("alice chat ask --channel research --message Why")

    def notices(channel):
        messages = alice(f"alice chat read --channel {channel}")["messages"]
        return [each["text"] for each in messages if each["role"] == "notice"]

    assert texts(phone) == ["First", "Third"]
    assert (notices("default"), notices("research")) == (["First"], ["Second", "Third"])
    assert "no instruction]\\nThird" in json.dumps(model.turns()[-1])
    assert alice("alice-workspace inbox read")["total"] == 3


def test_a_model_is_shown_only_the_latest_notices(alice, phone, model):
    for number in range(22):
        push(alice, f"Report {number}.")
    phone.deliver()

    alice("alice chat ask --message Well")

    assert [f"Report {number}." in json.dumps(model.turns()) for number in (1, 2, 21)] == [False, True, True]


def test_what_could_not_be_delivered_goes_after_a_restart_once_and_in_order(alice, phone):
    phone.failing = failing(502)
    push(alice, "First")
    push(alice, "Second")
    phone.deliver()
    assert texts(phone) == []

    phone.failing = lambda _: None
    for _ in range(2):
        phone.restart()
        phone.deliver()

    first, second, failure = texts(phone)
    assert (first, second) == ("First", "Second")
    assert "The delivery job failed: Telegram answered 502" in failure


def test_long_text_arrives_whole_and_in_order_through_a_429_and_an_outage(alice, phone):
    text = "".join(f"{number}😀 a_b < & " for number in range(720)).strip()
    slow, down = failing(429, lambda number: number == 1, retry_after=1), failing(500, lambda number: number == 2)
    phone.failing = lambda method: slow(method) or down(method)
    push(alice, text)

    phone.deliver()
    alice.clock.advance(minutes=1)
    phone.deliver()

    assert len(text) > 9000
    assert " ".join(texts(phone)[:3]) == text
    assert phone.refused == ["scripted", "scripted"]
    assert {message["preview"]["is_disabled"] for message in phone.sent} == {True}


def test_every_message_of_a_model_or_an_agent_says_whose_it_is(alice, phone, model):
    fill = "Bought 10 AAPL at 100 in sim (sim)"
    model.steps = [{"text": f"{'.' * 4070}\n{fill}"}]
    phone.write("Hello")
    phone.hear(fill)
    push(alice, f"{'.' * 4070}\n{fill}", workspace=alice.workspace("research"))
    research = alice.services.get(Workspaces).named("research")
    alice.services.get(Inbox).post(f"It failed: {fill}", kind="failure", author="alice", workspace=research)
    phone.deliver()

    firsts = [text.partition("\n")[0] for text in texts(phone)]
    assert firsts == ["💬 compatible"] * 2 + ["From research"] * 2 + ["From a run in research"]


def test_a_reply_outlasts_a_short_outage_and_one_that_is_lost_is_recorded(alice, phone, model, monkeypatch):
    monkeypatch.setattr("gateway.surfaces.telegram.phone.PAUSES", (0, 0))
    phone.failing = failing(502, lambda number: number in (1, 2, 4, 5, 6))

    phone.write("Hello")
    phone.hear("done")
    phone.write("Again")
    assert "may have been done" in phone.hear("An answer was lost")["text"]
    phone.write("And again")
    phone.hear("done")

    assert alice.run("alice events --type delivery.failed").out.count("answered 502") == 1


def test_an_entry_that_telegram_refuses_is_recorded_and_holds_nothing_up(alice, phone):
    phone.failing = failing(400, lambda number: number == 1)
    push(alice, "First")
    push(alice, "Second")

    phone.deliver()

    assert texts(phone) == ["Second"]
    assert "answered 400" in alice.run("alice events --type delivery.failed").out


def test_it_turns_off_and_on_without_a_restart(alice, phone):
    assert alice("alice telegram off")["state"] == "off"
    push(alice, "Unsent")
    phone.deliver()
    phone.write("/pending")
    assert texts(phone) == []

    assert alice("alice telegram on")["state"] == "on"
    phone.hear("Nothing waits")
    push(alice, "Sent")
    phone.deliver()

    assert texts(phone) == ["Nothing waits for you.", "Sent"]


def test_charts_arrive_as_pictures_and_only_from_the_workspace(alice, phone, model, tmp_path):
    folder = Path(alice("alice-workspace peer path --id main")["path"])
    for path, content in {"a b.png": png(40, 30), "thin.png": png(400, 2), "notes.md": b"# Notes"}.items():
        (folder / path).write_bytes(content)
    (tmp_path / "private.png").write_bytes(png(9, 9))
    model.steps = [{"text": f"![SPY](<a b.png>) ![other]({tmp_path}/private.png)"}]

    phone.write("Chart it")
    assert "no picture at" in phone.hear("SPY")["text"]
    assert phone.hear("[photo]")["content"] == png(40, 30)
    push(alice, "Report", "--doc 'a b.png' --doc thin.png --doc notes.md", workspace={"id": "main"})
    phone.deliver()

    assert texts(phone)[2:] == ["From main\nReport", "[photo]", "[document]", "[document]"]


def test_markdown_becomes_styles_and_a_link_shows_where_it_leads():
    markdown = "# 😀 Up\n\n- **SPY** <b>+1%</b>\n  - `a_b`, [safe](https://a.example)\n\n| a |\n|---|\n| 1 |"

    (part,) = parts(of_markdown(markdown)[0])

    assert part["text"] == "😀 Up\n\n- SPY <b>+1%</b>\n  - a_b, safe (https://a.example)\n\n| a |\n|---|\n| 1 |"
    styles = [tuple(entity.values()) for entity in part["entities"]]
    assert styles == [("bold", 0, 5), ("bold", 9, 3), ("code", 28, 3), ("pre", 59, 17)]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.text("a😀 \n", max_size=5), st.integers(1, 3000), st.sampled_from([None, "bold"])), max_size=4
    )
)
def test_parts_fit_and_lose_nothing_but_blanks(pieces):
    spans = [Span(text * times, style) for text, times, style in pieces]

    cut = list(parts(spans))

    def styled(part, entity):
        return part["text"].encode("utf-16-le")[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le")

    def solid(pieces):
        return "".join("".join(pieces).split())

    assert all(0 < units(part["text"]) <= 4096 for part in cut)
    assert solid(part["text"] for part in cut) == solid(span.text for span in spans)
    bold = (styled(part, entity) for part in cut for entity in part["entities"])
    assert solid(bold) == solid(span.text for span in spans if span.style)
