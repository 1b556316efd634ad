"""One GET, within a total deadline and a size. Each step of a redirect is checked before anything is sent to it."""

import asyncio
import socket
import ssl
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address

import httpx

from alice_cli.web.addresses import Address, host_of, is_loopback, require_online, require_public
from gateway.api.errors import BadInput, NotFound, RateLimited, Unavailable

MAX_REDIRECTS = 8

_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; alice-desk)", "Accept-Encoding": "gzip"}
_tls: Callable[[], ssl.SSLContext] = cache(httpx.create_ssl_context)


class Network:
    """What lies outside the process."""

    def resolve(self, host: str) -> list[Address]:
        require_online(host)
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(ip_address(place[0]) for *_, place in found))

    def proxy_for(self, url: httpx.URL) -> str | None:
        direct = is_loopback(url.host) or urllib.request.proxy_bypass(url.host)
        return None if direct else urllib.request.getproxies().get(url.scheme)

    def transport(self, proxy: str | None) -> httpx.AsyncBaseTransport:
        return httpx.AsyncHTTPTransport(verify=_tls(), proxy=proxy)


INTERNET = Network()


@dataclass(frozen=True)
class Download:
    url: str
    status: int
    headers: httpx.Headers
    content: bytes

    def require_success(self) -> "Download":
        said = f"{host_of(self.url)} answered with HTTP {self.status}"
        if self.status == 429:
            raise RateLimited(f"{said}: it is limiting the rate of requests", "try again later")
        if self.status in (404, 410):
            raise NotFound(f"{said}: there is nothing at that address", "check the address")
        if self.status >= 300:
            raise Unavailable(said, "try again later", code="provider-failed")
        return self


@dataclass(frozen=True)
class Downloader:
    """`trusted` is a host that the owner named, such as a feed's, and is the only one that may be private."""

    seconds: float
    megabytes: int
    trusted: str | None = None
    network: Network = INTERNET

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Download:
        with asyncio.Runner() as runner:
            return runner.run(self.get_async(url, headers))

    async def get_async(self, url: str, headers: Mapping[str, str] | None = None) -> Download:
        """`headers` may hold a key, so they go to the first host alone."""
        first = host = host_of(url)
        try:
            async with asyncio.timeout(self.seconds):
                for _ in range(MAX_REDIRECTS + 1):
                    host = host_of(url)
                    got = await self._step(httpx.URL(url), {**_HEADERS, **(headers or {} if host == first else {})})
                    if got.status not in (301, 302, 303, 307, 308) or "location" not in got.headers:
                        return got
                    url = str(httpx.URL(url).join(got.headers["location"]))
        except TimeoutError:
            raise Unavailable(f"{host} timed out after {self.seconds:g} s", "try again", code="timed-out") from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise BadInput(f"that is not a web address: {error}", "check the address") from None
        except (httpx.HTTPError, OSError) as error:
            message = f"{host} could not be reached: {str(error)[:200] or type(error).__name__}"
            raise Unavailable(message, "check the address and the connection") from None
        raise Unavailable(f"{first} redirected more than {MAX_REDIRECTS} times", "check the address")

    async def _step(self, url: httpx.URL, headers: dict[str, str]) -> Download:
        host, proxy = host_of(str(url)), self.network.proxy_for(url)
        if host == self.trusted:
            require_online(host)
            return await self._read(url, url, headers, proxy)
        require_public(host)
        addresses = await asyncio.to_thread(self.network.resolve, host)
        require_public(host, *addresses)
        # The connection goes to an address that was checked, so a second answer from DNS cannot move it.
        *others, last = [url] if proxy else [url.copy_with(host=str(address)) for address in addresses]
        for target in others:
            try:
                return await self._read(url, target, headers, proxy)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await self._read(url, last, headers, proxy)

    async def _read(self, url: httpx.URL, target: httpx.URL, headers: dict[str, str], proxy: str | None) -> Download:
        named, content = {"sni_hostname": url.raw_host.decode()}, bytearray()
        timeout = httpx.Timeout(None, connect=self.seconds / 3)
        async with (
            httpx.AsyncClient(transport=self.network.transport(proxy), timeout=timeout, trust_env=False) as client,
            client.stream("GET", target, headers={**headers, "Host": url.netloc.decode()}, extensions=named) as answer,
        ):
            if answer.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
                raise Unavailable(f"{url.host} packed its answer in a way that was not asked for", "try again later")
            async for chunk in answer.aiter_bytes():
                content += chunk
                if len(content) > self.megabytes << 20:
                    message = f"the answer of {url.host} is over the limit of {self.megabytes} MB"
                    raise BadInput(message, code="too-large")
        return Download(str(url), answer.status_code, answer.headers, bytes(content))
