"""What the client sends: facts about itself, then argv."""

from dataclasses import dataclass
from typing import Self

from gateway import wire

MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Request:
    binary: str
    argv: list[str]
    build: str = ""
    folder: str = "/"
    width: int = 0  # of the terminal on stdout; 0 when piped
    traits: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        """Raises ValueError for anything that no client would send."""
        build, binary, folder, width, traits, *argv = wire.unpack(payload)
        return cls(binary, argv, build, folder, min(max(int(width), 0), 1000), frozenset(traits.split(",")))
