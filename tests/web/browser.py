"""The built site on a server of its own, in Debian's Chromium."""

import contextlib
import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
import unittest
from pathlib import Path

from playwright.sync_api import sync_playwright

PROJECT = Path(__file__).resolve().parents[2]
SITE = Path(os.environ.get("WHYGPU_SITE", PROJECT / "build/web"))
WHYGPU = os.environ.get("WHYGPU", str(PROJECT / "build/whygpu"))
PHONE, LAPTOP = {"width": 375, "height": 720}, {"width": 1280, "height": 760}
# The tests share their inputs with tests/e2e, and their huge logs with bench.
sys.path += [str(PROJECT / "tests/e2e"), str(PROJECT / "bench")]

# Keeps what the worker answers to the page's questions.
KEEP_ANSWERS = """
window.answers = [];
window.Worker = class extends Worker {
  constructor(...given) {
    super(...given);
    this.addEventListener('message', ({data}) => data.answer?.schema && answers.push(data.answer));
  }
};
"""


@contextlib.contextmanager
def served(folder):
    """Gives the address of the folder, and the list of requests that reach it. As on Pages, it is not at the root."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.requestline)

    handler = functools.partial(Handler, directory=folder.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{folder.name}/", requests
        finally:
            server.shutdown()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def command(*words, folder=None):
    return subprocess.run([WHYGPU, *map(str, words)], cwd=folder, env={}, capture_output=True, encoding="utf-8")


def command_json(*words, folder=None):
    """With its exit code, as the page's engine adds it."""
    result = command(*words, "--json", folder=folder)
    return json.loads(result.stdout) | {"exit_code": result.returncode}


class SiteTest(unittest.TestCase):
    """Each test ends by checking that the page met no error, and asked for nothing but the site's own files."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.address, cls.served = cls.enterClassContext(served(SITE))
        cls.browser = cls.enterClassContext(chromium())

    def setUp(self):
        self.served.clear()
        context = self.browser.new_context(viewport=LAPTOP, permissions=["clipboard-read", "clipboard-write"])
        self.addCleanup(context.close)
        context.add_init_script(KEEP_ANSWERS)
        self.requests, self.errors = [], []
        context.on("request", lambda request: self.requests.append((request.method, request.url.split("#")[0])))
        self.page = context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        # A request that the page's policy has blocked shows here.
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def tearDown(self):
        self.assertEqual(self.errors, [])
        files = {file.relative_to(SITE).as_posix() for file in SITE.rglob("*")}
        self.assertTrue(self.requests)
        self.assertLessEqual(set(self.requests), {("GET", self.address + file) for file in files})
        self.assertLessEqual(set(self.served), {f"GET /{SITE.name}/{file} HTTP/1.1" for file in files})

    def open(self, name="index.html"):
        self.page.goto(self.address + name)

    def answer_to(self, action):
        """What the worker answers to it, less the two renderings."""
        self.page.evaluate("answers.length = 0")
        action()
        answer = self.page.evaluate(
            "async () => { while (!answers.length) await new Promise(go => setTimeout(go)); return answers.at(-1); }"
        )
        return {name: value for name, value in answer.items() if name not in ("text", "html")}

    def give(self, content, name="input.txt"):
        """Opens a Path, or else a file of that content."""
        if not isinstance(content, Path):
            buffer = content.encode() if isinstance(content, str) else content
            content = {"name": name, "mimeType": "application/octet-stream", "buffer": buffer}
        return self.answer_to(lambda: self.page.set_input_files("#file", content))

    def paste(self, text):
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.focus("#text")
        self.page.keyboard.press("Control+A")
        return self.answer_to(lambda: self.page.keyboard.press("Control+V"))

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def shown(self):
        return self.page.inner_text("#answer")
