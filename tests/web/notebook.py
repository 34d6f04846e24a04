"""A real JupyterLab on loopback, with the Python package laid out as its wheel is."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import PROJECT, WHYGPU


@contextlib.contextmanager
def jupyter(cells):
    """Gives the address of a notebook with these cells of code."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(PROJECT / "python/whygpu", folder / "packages/whygpu")
        (folder / "packages/bin").mkdir()
        (folder / "packages/bin/whygpu").symlink_to(WHYGPU)
        blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {
            "nbformat": 4,
            "nbformat_minor": 4,
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "cells": [blank | {"source": cell} for cell in cells],
        }
        (folder / "train.ipynb").write_text(json.dumps(notebook))
        settings = folder / ".jupyter/lab/user-settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
        token = secrets.token_hex()
        variables = {"PATH": os.defpath, "HOME": name, "PYTHONPATH": f"{name}/packages", "JUPYTER_TOKEN": token}
        # Left to itself, JupyterLab asks the internet for news, updates and extensions.
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
        options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
        options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        with (folder / "server.log").open("w") as log:
            server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=variables, stdout=log, stderr=log
            )
        try:
            while not (files := [one for one in folder.rglob("jpserver-*.json") if one.stat().st_size]):
                assert server.poll() is None, (folder / "server.log").read_text()
                time.sleep(0.2)
            yield f"{json.loads(files[0].read_text())['url']}lab/tree/train.ipynb?token={token}"
        finally:
            server.terminate()
            server.wait()


def run_cells(page, address, reports):
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'", timeout=120_000
    )
    page.evaluate("jupyterapp.shell.collapseLeft(); jupyterapp.commands.execute('notebook:run-all-cells')")
    page.locator(".whygpu").nth(reports - 1).wait_for(state="attached")
