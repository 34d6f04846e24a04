"""Reads a package's listing, and a wheel's metadata, from the index that pip is configured with (PEP 503 and 691)."""

import ast
import base64
import functools
import io
import json
import re
import ssl
import subprocess
import sys
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from http import HTTPStatus
from typing import Any

ACCEPTED = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"


class UnreadableIndex(Exception):
    pass


@dataclass(frozen=True)
class File:
    name: str
    yanked: bool
    link: str  # It may be relative to the listing.
    pythons: str  # ">=3.10"


class Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[File] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag == "a":
            link = attributes.get("href") or ""
            name = urllib.parse.unquote(urllib.parse.urlsplit(link).path.rpartition("/")[2])
            self.files.append(
                File(name, "data-yanked" in attributes, link, attributes.get("data-requires-python") or "")
            )


class RemoteFile(io.RawIOBase):
    """Fetches only the bytes that are read, since a wheel can have a gigabyte."""

    def __init__(self, fetch: Callable[[str], Any]) -> None:
        self.fetch = fetch
        self.position = 0
        with fetch("0-0") as response:
            if response.status != HTTPStatus.PARTIAL_CONTENT:
                raise OSError("the server sends no parts of files")
            self.size = int(response.headers["Content-Range"].rpartition("/")[2])

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self.position, io.SEEK_END: self.size}[whence]
        return self.position

    def read(self, size: int = -1) -> bytes:
        end = self.size if size < 0 else min(self.position + size, self.size)
        if end <= self.position:
            return b""
        with self.fetch(f"{self.position}-{end - 1}") as response:
            self.position = end
            return bytes(response.read())


@functools.cache
def tls_context(certificates: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=certificates)


@dataclass(frozen=True)
class Index:
    url: str
    certificates: str | None

    @staticmethod
    def of_pip() -> "Index":
        listed = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True)
        if listed.returncode != 0:
            raise UnreadableIndex(f"pip does not tell its index: {listed.stderr.strip()}")
        settings = dict(line.split("=", 1) for line in listed.stdout.splitlines() if "=" in line)

        def setting(name: str) -> str | None:
            keys = (f"{section}.{name}" for section in (":env:", "install", "global"))
            return next((ast.literal_eval(settings[key]) for key in keys if key in settings), None)

        return Index(setting("index-url") or "https://pypi.org/simple", setting("cert"))

    def files(self, package: str) -> list[File]:
        """Empty if the index does not have the package."""
        try:
            with self.open(self.request(package)) as response:
                text = response.read().decode()
                is_json = response.headers.get_content_type().endswith("json")
            if is_json:
                return [
                    File(one["filename"], bool(one.get("yanked")), one["url"], one.get("requires-python") or "")
                    for one in json.loads(text)["files"]
                ]
        except (OSError, ValueError, KeyError) as error:
            if getattr(error, "code", None) == 404 or isinstance(getattr(error, "reason", None), FileNotFoundError):
                return []
            raise UnreadableIndex(f"the listing of {package} cannot be read: {error}") from error
        links = Links()
        links.feed(text)
        return links.files

    def metadata(self, package: str, wheel: File) -> str:
        listing = self.request(package)
        url = urllib.parse.urldefrag(urllib.parse.urljoin(listing.full_url, wheel.link)).url

        def fetch(part: str) -> Any:
            request = urllib.request.Request(url, headers={"Range": f"bytes={part}"})
            if request.host == listing.host:
                request.unredirected_hdrs.update(listing.unredirected_hdrs)
            return self.open(request)

        try:
            local = url.startswith("file:") and urllib.request.url2pathname(urllib.parse.urlsplit(url).path)
            with zipfile.ZipFile(local or RemoteFile(fetch)) as archive:
                name = next(one for one in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", one))
                return archive.read(name).decode()
        except (OSError, zipfile.BadZipFile, StopIteration) as error:
            raise UnreadableIndex(f"{wheel.name} cannot be read: {error}") from error

    def open(self, request: urllib.request.Request) -> Any:
        return urllib.request.urlopen(request, timeout=180, context=tls_context(self.certificates))

    def request(self, package: str) -> urllib.request.Request:
        parts = urllib.parse.urlsplit(f"{self.url.rstrip('/')}/{package}/")
        login, _, host = parts.netloc.rpartition("@")
        url = parts._replace(netloc=host).geturl() + ("index.html" if parts.scheme == "file" else "")
        request = urllib.request.Request(url, headers={"Accept": ACCEPTED})
        if login:
            secret = urllib.parse.unquote(login if ":" in login else login + ":").encode()
            request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(secret).decode())
        return request
