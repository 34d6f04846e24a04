"""pictures.py FOLDER FILE: a picture of each view into FOLDER, to look at after a change, and the README's as FILE."""

import io
import itertools
import sys
from pathlib import Path

from browser import LAPTOP, PHONE, SITE, chromium, served
from notebook import jupyter, run_cells
from PIL import Image

CELLS = [
    "import whygpu\nwhygpu.explain('AssertionError: Torch not compiled with CUDA enabled')",
    "whygpu.check(probe=False)",
]
VIEWS = {
    "start": "index.html",
    "versions": "versions.html",
    "versions-filled": "versions.html#packages=tensorflow%3D%3D2.16&gpu=RTX+3060&system=windows&python=3.10",
    "causes": "causes/index.html",
    "cause": "causes/driver-stub.html",
}


def show_example(page, button):
    button.click()
    page.wait_for_selector("#result[aria-busy=false] .wg-chain")
    page.wait_for_timeout(300)


def take_views(browser, address, folder):
    for (device, size), scheme in itertools.product({"phone": PHONE, "laptop": LAPTOP}.items(), ["light", "dark"]):
        page = browser.new_page(viewport=size, color_scheme=scheme)
        for name, view in VIEWS.items():
            page.goto("about:blank")
            page.goto(address + view, wait_until="networkidle")
            page.screenshot(path=folder / f"{name}-{device}-{scheme}.png", full_page=True)
        page.goto(address)
        for button in page.locator("[data-example]").all():
            show_example(page, button)
            name = Path(button.get_attribute("data-example")).stem
            page.screenshot(path=folder / f"{name}-{device}-{scheme}.png", full_page=True)
        page.close()


def take_notebook(browser, folder):
    with jupyter(CELLS) as address:
        page = browser.new_page(viewport={"width": 1100, "height": 1250})
        run_cells(page, address, len(CELLS))
        for scheme in ("Light", "Dark"):
            page.evaluate(f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {scheme}'}})")
            page.wait_for_timeout(3000)
            page.screenshot(path=folder / f"notebook-{scheme.lower()}.png")
        page.close()


def take_for_readme(browser, address, file):
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    page.goto(address)
    show_example(page, page.locator("[data-example]").first)
    page.evaluate("document.getElementById('marked').hidden = true")
    columns, fix = page.locator(".columns").bounding_box(), page.locator(".wg-fix").first.bounding_box()
    top = columns["y"] - 10
    picture = page.screenshot(clip={"x": 16, "y": top, "width": 1168, "height": fix["y"] + fix["height"] + 10 - top})
    Image.open(io.BytesIO(picture)).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(file, optimize=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with served(SITE) as (address, _), chromium() as browser:
        take_for_readme(browser, address, sys.argv[2])
        take_views(browser, address, folder)
        take_notebook(browser, folder)
