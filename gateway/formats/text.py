"""The one place where the bytes of a user's file become text."""

# In order of preference, since a guess by language garbles short texts. UTF-16 and UTF-32 need their byte order mark.
_ENCODINGS = ["ascii", "utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]


def decoded(content: bytes) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=""))
