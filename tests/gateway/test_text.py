import pytest

from gateway.formats.text import decoded


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "café", "Société Générale", "£5 – Nestlé’s €", "a\x1b[2J é", "x,1\n" * 9999 + "é"]
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert decoded(text.encode(encoding)) == text


def test_a_news_file_from_windows_keeps_its_accents(alice, tmp_path):
    (tmp_path / "news.jsonl").write_bytes('{"title": "Société Générale", "published": "2027-01-01"}'.encode("cp1252"))
    alice(f"alice rss import --file {tmp_path}/news.jsonl")

    assert alice("alice rss glob")["items"][0]["title"] == "Société Générale"
