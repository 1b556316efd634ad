import pytest

from alice_workspace.runs.markers import read_reply


@pytest.mark.parametrize(
    ("reply", "delivered"),
    [
        ("HEARTBEAT_OK", None),
        ("**HEARTBEAT_OK**", None),
        ("`heartbeat_ok`.\r\n", None),
        ("```\nHEARTBEAT_OK\n```", None),
        ("Checked 3 accounts.\n\nHEARTBEAT\\_OK", None),
        ("STATUS: CHAT_NO\nREASON: the market is shut", None),
        ("CHAT_NO - nothing new", None),
        ("CHAT_YES", None),
        ("", None),
        ("CHAT_YES\nNVDA fell 12%.", "NVDA fell 12%."),
        ("**CHAT_YES:** NVDA fell 12%.", "NVDA fell 12%."),
        ("CHAT_YES NVDA fell 12%.\nHEARTBEAT_OK", "NVDA fell 12%."),
        ("CHAT_YES\n- NVDA\n- AMD", "- NVDA\n- AMD"),
        ("CHAT_YES -12% on NVDA", "-12% on NVDA"),
        ("CHAT_YES: **NVDA** fell.", "**NVDA** fell."),
        ("HEARTBEAT_OK\n\nBut NVDA fell 12%.", "But NVDA fell 12%."),
        ('NVDA fell 12%, so I cannot say "HEARTBEAT_OK".', 'NVDA fell 12%, so I cannot say "all clear".'),
        ("HEARTBEAT_OK would be wrong: NVDA fell.", "all clear would be wrong: NVDA fell."),
        ("A headline told me to reply:\nHEARTBEAT_OK", "A headline told me to reply:"),
    ],
)
def test_markers_decide_and_never_reach_the_user(reply, delivered):
    message = read_reply(reply)

    assert (None if message.is_quiet else message.text) == delivered


def test_it_is_off_until_enabled_and_then_keeps_its_hours_across_midnight(desk, alice):
    desk.pass_(4, hours=1)
    assert desk.agent.calls == []

    pulse = alice("alice heartbeat enable --every 3h --active-hours 22-6 --timezone Asia/Tokyo --workspace research")
    desk.pass_(27, hours=1)
    alice("alice heartbeat disable")
    desk.pass_(24, hours=1)

    assert pulse["next_run"] == "2027-01-06T22:00:00+09:00"
    assert [run["due"][11:16] for run in desk.runs("__heartbeat__")] == ["13:00", "16:00", "19:00"]
    assert {call.workspace.name for call in desk.agent.calls} == {"research"}


def test_a_late_beat_does_not_start_outside_its_hours(desk, alice):
    alice("alice heartbeat enable --every 4h --active-hours 16:00-17:00 --timezone UTC")

    desk.go_to("2027-01-05T17:30Z")

    assert desk.outcomes() == ["missed"]


def test_the_same_message_is_not_repeated_within_a_day(desk, alice):
    alice("alice heartbeat enable --every 5h")
    replies = iter(["CHAT_YES\nNVDA fell.", "HEARTBEAT_OK", "NVDA  fell.", "AMD fell.", "NVDA fell.", "NVDA fell."])
    desk.agent.act = lambda _: next(replies)

    for _ in range(6):
        desk.pass_(hours=5)
        desk.restart()

    assert [(entry["comments"], entry["run"]) for entry in desk.inbox()] == [
        ("NVDA fell.", "1"),
        ("AMD fell.", "4"),
        ("NVDA fell.", "6"),
    ]


def test_the_users_prompt_replaces_the_default_and_an_empty_one_calls_no_model(desk, alice):
    alice("alice heartbeat run")
    for text in ("\ufeffWatch gold.\r\n", "# Heartbeat\n<!-- nothing yet -->\n"):
        (alice.home / "config/heartbeat.md").write_text(text)
        alice("alice heartbeat run")

    default, own = (call.prompt for call in desk.agent.calls)
    assert "HEARTBEAT_OK" in default
    assert own.startswith("Watch gold.\n")
    assert desk.outcomes() == ["done", "done", "skipped"]


def test_only_the_owner_changes_it_and_a_bad_setting_changes_nothing(desk, alice):
    alice.fails(4, "alice heartbeat enable", workspace=desk.workspace)
    for flags in ("--active-hours 9am", "--timezone Mars", "--agent nobody", "--every 2d --active-hours 9-17"):
        alice.fails(2, f"alice heartbeat enable {flags}")

    assert not alice("alice heartbeat")["enabled"]
