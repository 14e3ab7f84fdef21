"""A person at a browser, over plain HTTP: for the benchmarks and the fault tests."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode


class Unexpected(Exception):
    """The server answered, but not with success."""


@dataclass(frozen=True)
class Sheet:
    address: str
    fields: list[str]
    text: str

    @property
    def token(self) -> str:
        return self.address.split("/")[-2]


class Browser:
    """Talks to a server on this machine, one connection per request. Cookies outlive a restart."""

    def __init__(self, port: int, timeout: float = 600) -> None:
        self.port, self.timeout = port, timeout
        self.cookies: SimpleCookie = SimpleCookie()
        self.location = ""

    def request(
        self,
        path: str,
        form: Mapping[str, object] | Iterable[bytes] | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        discard: bool = False,
    ) -> bytes:
        """GET, or POST if there is a form. A redirect is left in `location`, and not followed."""
        sent = {"Cookie": "; ".join(f"{name}={c.value}" for name, c in self.cookies.items())}
        if form is not None and "csrftoken" in self.cookies:
            sent["X-CSRFToken"] = self.cookies["csrftoken"].value
        if isinstance(form, Mapping):
            sent["Content-Type"] = "application/x-www-form-urlencoded"
            form = urlencode(form, doseq=True).encode()
        connection = HTTPConnection("127.0.0.1", self.port, timeout=self.timeout)
        try:
            method = "GET" if form is None else "POST"
            connection.request(method, path, form, {**sent, **(headers or {})})
            response = connection.getresponse()
            while discard and response.status < 400 and response.read(2**20):
                pass
            body = response.read()
        finally:
            connection.close()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        self.location = response.headers.get("Location", "")
        if response.status >= 400:
            raise Unexpected(f"{response.status} for {path}: {body[:200]!r}")
        return body

    def sign_in(self, username: str, password: str) -> None:
        self.request("/sign-in/")
        self.request("/sign-in/", {"username": username, "password": password})
        if not self.location:
            raise Unexpected(f"{username} could not sign in")

    def open_sheet(self, study: str) -> Sheet | None:
        return self._sheet(self.request(f"/studies/{study}/code/"))

    def submit(self, sheet: Sheet, answers: Mapping[str, str] | str = "no") -> Sheet | None:
        """Give one answer to all questions, or one by field, and get the next narrative."""
        given = dict.fromkeys(sheet.fields, answers) if isinstance(answers, str) else answers
        form = {**given, "revision": 0, "seconds": 40}
        return self._sheet(self.request(sheet.address, form, {"HX-Request": "true"}))

    def _sheet(self, body: bytes) -> Sheet | None:
        page = body.decode()
        if "desk-head" not in page:
            raise Unexpected(f"not the coder's screen, but {self.location or page[:200]}")
        found = re.search(r'action="([^"]+)" data-sheet.*?"Narrative">(.*?)</section>', page, re.S)
        return found and Sheet(found[1], re.findall(r'data-field="(\w+)"', page), found[2])
