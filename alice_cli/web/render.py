"""A page after its scripts have run in the user's Chromium.

The browser can resolve no address at all. Alice downloads what it asks for, under the rules for any other page.
"""

import asyncio
import contextlib
import os
import shutil

from alice_cli.web.download import Download, Downloader
from gateway.api.errors import AliceError, Unavailable, needs_extra

MAX_REQUESTS = 150
SECONDS, SETTLE_SECONDS = 45, 10

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_CUT_OFF = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def rendered(page: Download, downloader: Downloader, chromium: str | None) -> str:
    program = next(filter(None, map(shutil.which, [chromium] if chromium else _PROGRAMS)), None)
    if not program:
        hint = "install Chromium, or name it with: alice config set --key browse.chromium --value PATH"
        raise Unavailable("--render found no Chromium", hint, code="no-browser")
    try:
        return asyncio.run(asyncio.wait_for(_render(page, downloader, program), SECONDS))
    except ModuleNotFoundError:
        raise needs_extra("--render", "render") from None
    except TimeoutError:
        raise Unavailable(f"the page was not drawn in {SECONDS} s", "try without --render", code="timed-out") from None


async def _render(first: Download, downloader: Downloader, program: str) -> str:
    from playwright.async_api import Error, Route, async_playwright

    requests = 0

    async def serve(route: Route) -> None:
        nonlocal requests
        requests += 1
        asked = route.request
        is_wanted = asked.method == "GET" and asked.resource_type not in ("image", "media", "font")
        with contextlib.suppress(AliceError, Error):
            if is_wanted and requests <= MAX_REQUESTS:
                got = first if requests == 1 else await downloader.get_async(asked.url)
                kept = {name: value for name, value in got.headers.items() if name.startswith(("content-t", "access-"))}
                await route.fulfill(status=got.status, headers=kept, body=got.content)
                return
        with contextlib.suppress(Error):
            await route.abort()

    async with async_playwright() as playwright:
        sandboxed = os.geteuid() != 0  # Chromium's own sandbox does not start for root
        browser = await playwright.chromium.launch(executable_path=program, args=_CUT_OFF, chromium_sandbox=sandboxed)
        context = await browser.new_context(service_workers="block", accept_downloads=False)
        await context.route("**/*", serve)
        page = await context.new_page()
        await page.goto(first.url, wait_until="domcontentloaded")
        with contextlib.suppress(Error):  # some pages never fall quiet
            await page.wait_for_load_state("networkidle", timeout=SETTLE_SECONDS * 1000)
        return await page.content()
