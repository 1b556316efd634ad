"""Series on disk: a line of JSON, then seven columns of little-endian 8-byte numbers, which are mapped and not read."""

import mmap
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from gateway.api import Damaged, Value
from gateway.storage import files
from traderhub.market.bars.intervals import Adjustment
from traderhub.market.bars.series import Columns

MOST_SLIPS = 1000

_TYPES = ("<i8", "<i8", "<f8", "<f8", "<f8", "<f8", "<f8")


class Label(Value):
    version: Literal[1] = 1
    count: int = 0
    adjusted: Adjustment
    currency: str | None = None
    covers: tuple[int, int] = (0, 0)  # every bar that closed between these times is here
    fetched: int = 0
    is_forming: bool = False  # whether the newest bar was still open then
    slips: tuple[int, ...] = ()  # the times of bars that are about a hundred times the one before, or a hundredth
    splits: dict[int, float] = {}  # new shares for each old one, by the time of the first bar in new shares
    dividends: dict[int, float] = {}
    lists_actions: bool = False  # whether those two are complete


class StoredBars(NamedTuple):
    label: Label
    columns: Columns


def save(path: Path, label: Label, columns: Columns) -> None:
    heading = label.but(count=len(columns.time), slips=_slips(columns)).model_dump_json().encode()
    padding = b" " * (-(len(heading) + 1) % 8)
    body = (np.ascontiguousarray(column, kind).data for column, kind in zip(columns, _TYPES, strict=True))
    files.replace(path, b"".join([heading, padding, b"\n", *body]))


def _slips(columns: Columns) -> tuple[int, ...]:
    with np.errstate(all="ignore"):
        powers = np.abs(np.log10(columns.close[1:] / columns.close[:-1]))
    return tuple(columns.time[1:][np.abs(powers - 2) < 0.15][:MOST_SLIPS].tolist())


def load(path: Path) -> StoredBars | None:
    fingerprint = files.fingerprint(path)
    return _mapped(path, fingerprint) if fingerprint else None


@lru_cache(maxsize=64)  # each holds a file open
def _mapped(path: Path, _fingerprint: object) -> StoredBars:
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        label = Label.model_validate_json(content.readline())
        starts = (content.tell() + 8 * label.count * place for place in range(len(_TYPES)))
        columns = (np.frombuffer(content, kind, label.count, at) for kind, at in zip(_TYPES, starts, strict=True))
        return StoredBars(label, Columns._make(columns))
    except ValueError:
        raise Damaged(f"{path} is damaged", "delete it, and import the bars again") from None
