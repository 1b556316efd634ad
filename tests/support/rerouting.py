"""Runs in the tests' worker: https://HOST/PATH becomes http://127.0.0.1:PORT/HOST/PATH in each HTTP stack."""

import re
import sys
import threading
from functools import cache

from gateway.worker.failures import translate
from gateway.worker.jobs import resolve

_lock = threading.Lock()


def call(port, lane, function, arguments):
    with _lock:
        _reroute(port)
    if yahoo := sys.modules.get("yfinance.data"):  # or it would answer one test with another's data
        getattr(yahoo, "YfData", None) and yahoo.YfData.cache_get.cache_clear()
    try:
        return resolve(function)(**arguments)
    except Exception as error:
        raise translate(lane, error) from None


@cache
def _reroute(port):
    def wrap(kind, name):
        original = getattr(kind, name)

        def rerouted(self, method, url, *others, **options):
            local = re.sub(r"^https?://(?!127\.0\.0\.1)", f"http://127.0.0.1:{port}/", str(url))
            return original(self, method, local, *others, **options)

        setattr(kind, name, rerouted)

    wrap(resolve("aiohttp:ClientSession"), "_request")
    wrap(resolve("requests:Session"), "request")
    wrap(resolve("curl_cffi.requests:Session"), "request")
    wrap(resolve("curl_cffi.requests:AsyncSession"), "request")
    wrap(resolve("httpx:Client"), "build_request")
