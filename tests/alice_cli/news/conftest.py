import json

import pytest
from pydantic_core import to_json

from gateway.fetching.workers import Worker
from gateway.worker.jobs import resolve
from tests.support.desk import InProcess
from tests.support.site import Site


class Inline(Worker):
    """The worker's jobs without its process. `extra` adds arguments, such as a made-up network."""

    def __init__(self):
        self.extra = {}

    def run(self, lane, function, arguments, seconds=None):
        return json.loads(to_json(resolve(function)(**json.loads(to_json(arguments)), **self.extra)))

    def close(self):
        pass


@pytest.fixture
def alice(tmp_path):
    driver = InProcess(tmp_path / "home", Inline())
    yield driver
    driver.close()


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def bring(alice, tmp_path):
    """Import a file: bytes as they are, or dicts as JSONL."""

    def bring(*items, code=0, name="wire.jsonl"):
        content = items[0] if isinstance(items[0], bytes) else "\n".join(map(json.dumps, items)).encode()
        (tmp_path / name).write_bytes(content)
        return alice(f"alice rss import --file {tmp_path / name}", code=code)

    return bring


@pytest.fixture
def titles(alice):
    return lambda words="glob": [item["title"] for item in alice(f"alice rss {words}")["items"]]
