"""The web page, without a browser."""

import json
import re
from urllib.parse import urlsplit

import httpx


class Visitor:
    def __init__(self, alice):
        self.link = alice("alice web --no-open")["url"]
        self.origin = f"http://{urlsplit(self.link).netloc}"
        self.http = httpx.Client(trust_env=False, follow_redirects=True, verify=False)

    def sign_in(self, passphrase=None):
        if passphrase:
            page = self.http.post(self.link, data={"passphrase": passphrase}, headers={"Origin": self.origin})
        else:
            page = self.http.get(self.link)
        if token := re.search('name="csrf" content="(.*?)"', page.text):
            self.base = str(page.url).rpartition("/")[0]
            self.headers = {"Origin": self.origin, "X-CSRF-Token": token[1]}
        return page

    def view(self, name):
        return self.http.get(f"{self.base}/{name}")

    def run(self, command, **fields):
        answer = self.http.post(f"{self.base}/run/{command}", data=fields, headers=self.headers)
        return json.loads(answer.text.rpartition("data: ")[2])
