"""Puts the static site together: the pages, the files of web/site, and the engine that Emscripten has built."""

import argparse
import html
import re
import shutil
from pathlib import Path
from string import Template

import tomllib

WEB = Path(__file__).resolve().parent
PROJECT = WEB.parent
VIEWS = {"index.html": "Explain", "versions.html": "Versions", "causes/index.html": "Causes"}
# The snapshot is the README's example too.
COPIES = {
    "report_style.css": PROJECT / "src/report/html/report_style.css",
    "copy_button.js": PROJECT / "src/report/html/copy_button.js",
    "examples/snapshot.json": PROJECT / "examples/post-000.json",
}

Cause = dict[str, str]


def filled(template: str, **values: str) -> str:
    return Template((WEB / "pages" / template).read_text("utf-8")).substitute(values)


def paragraphs(text: str) -> str:
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text.strip()))
    return "\n".join(f"<p>{paragraph}</p>" for paragraph in marked.split("\n\n"))


def headline(cause: Cause) -> str:
    summary = cause["summary"]
    return summary if summary.startswith("ptxas") else summary[0].upper() + summary[1:]


def cause_page(cause: Cause) -> str:
    return filled(
        "cause.html",
        name=cause["name"],
        headline=html.escape(headline(cause)),
        explanation=paragraphs(cause["explanation"]),
        remedy=paragraphs(cause["remedy"]),
    )


def list_of_causes(causes: list[Cause]) -> str:
    items: dict[str, list[str]] = {family: [] for family in ("Machine", "Driver", "Build", "Libraries", "Notes")}
    for cause in causes:
        link = f'<a href="{cause["name"]}.html">{html.escape(headline(cause))}</a>'
        items[cause["family"]].append(f'<li>{link} <code class="quiet">{cause["name"]}</code></li>')
    lists = "\n".join(f"<h2>{family}</h2>\n<ul>{''.join(its)}</ul>" for family, its in items.items())
    return filled("causes.html", lists=lists)


def write_page(site: Path, name: str, title: str, content: str, install_page: str) -> None:
    root = "../" * name.count("/")
    current = "causes/index.html" if name.startswith("causes/") else name
    navigation = "".join(
        f'<a href="{root}{view}"' + (' aria-current="page"' if view == current else "") + f">{label}</a>"
        for view, label in VIEWS.items()
    )
    install = (
        f'<a href="{html.escape(install_page)}">How to install it</a>.'
        if install_page
        else "The README in its source says how to install it."
    )
    page = filled(
        "layout.html", root=root, title=html.escape(title), navigation=navigation, content=content, install=install
    )
    (site / name).parent.mkdir(exist_ok=True)
    (site / name).write_text(page, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=Path, help="the folder with engine.js and engine.wasm")
    parser.add_argument("site", type=Path)
    parser.add_argument("--install-page", default="", metavar="URL", help="where docs/install.md can be read")
    arguments = parser.parse_args()
    site: Path = arguments.site

    if (site / "engine.wasm").exists():
        shutil.rmtree(site)
    shutil.copytree(WEB / "site", site, dirs_exist_ok=True)
    for name, source in (COPIES | {name: arguments.engine / name for name in ("engine.js", "engine.wasm")}).items():
        shutil.copyfile(source, site / name)

    causes: list[Cause] = tomllib.loads((PROJECT / "data/causes.toml").read_text("utf-8"))["causes"]
    machine = filled("machine.html")
    pages = {
        "index.html": ("Why is my GPU not used?", filled("explain.html", machine=machine)),
        "versions.html": ("Which version fits my GPU?", filled("versions.html", machine=machine)),
        "causes/index.html": ("Why a GPU is not used", list_of_causes(causes)),
    } | {f"causes/{cause['name']}.html": (headline(cause), cause_page(cause)) for cause in causes}
    for name, (title, content) in pages.items():
        write_page(site, name, title, content, arguments.install_page)
    print(f"The site is in {site}. `make serve` shows it.")


if __name__ == "__main__":
    main()
