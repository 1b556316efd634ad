"""The words by which an agent says whether its reply is worth the owner's attention. In doubt, it is."""

import re
from dataclasses import dataclass

_DRESS = r"[ \t*_`#\"'\[\]().!]{0,20}"
_LABEL = rf"{_DRESS}(?:(?i:status){_DRESS}:{_DRESS})?"
_MARKER = r"(?i:(HEARTBEAT\\?_OK|CHAT\\?_NO|CHAT\\?_YES))(?![A-Za-z0-9])"

_ALONE = re.compile(rf"^{_LABEL}{_MARKER}{_DRESS}$", re.MULTILINE)
_OPENING = re.compile(rf"{_LABEL}{_MARKER}{_DRESS}(?::[*_]{{0,2}}|[–—-]\s|$)", re.MULTILINE)
_ANYWHERE = re.compile(rf"(?<![A-Za-z0-9]){_MARKER}")
_FENCED = re.compile(r"```\w*\s+(\S+)\s+```")
_IN_WORDS = {"OK": "all clear", "NO": "nothing to report", "YES": ""}


@dataclass(frozen=True)
class Message:
    text: str  # with no marker
    is_quiet: bool
    is_urged: bool


def read_reply(reply: str) -> Message:
    """A quiet marker counts alone on the last line, and CHAT_NO as the opening too. Elsewhere it is only quoted."""
    reply = reply.replace("\r\n", "\n").strip()
    if fenced := _FENCED.fullmatch(reply):
        reply = fenced[1]
    before, _, last = reply.rpartition("\n")
    opening, closing = _OPENING.match(reply), _ALONE.fullmatch(last)
    is_urged = any(_kind(match) == "YES" for match in (opening, _ANYWHERE.match(reply), *_ALONE.finditer(reply)))
    ends_quiet = _kind(closing) in ("OK", "NO") and not before.rstrip().endswith(":")
    text = _ALONE.sub("", reply[opening.end() :] if opening else reply)
    text = _ANYWHERE.sub(lambda match: _IN_WORDS[_kind(match)], text).strip()
    return Message(text, not text or (not is_urged and (ends_quiet or _kind(opening) == "NO")), is_urged)


def _kind(match: re.Match[str] | None) -> str:
    return match[1].upper().rpartition("_")[2] if match else ""
