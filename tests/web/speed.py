"""Times a 50 MB log on the page beside the native program, in turn, and exits 1 if a target is missed.

The page's time runs from the file being chosen to its report being in the document, in a page that has just been
loaded. The program's is that of its whole process.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from browser import SITE, WHYGPU, chromium, served

from explain import write_log, write_unrepeated_log
from support.side_by_side import time_once

MEGABYTES = 50
ROUNDS = 7
MOST_TIMES_NATIVE = 3
MOST_STALL_SHARE = 0.25  # Of the native program's time; a page that read the log itself would stall for more than all.

# A key waits no longer than the longest gap between two turns of the page's event loop.
WATCH = """() => { window.timing = new Promise(resolve => {
  document.addEventListener('change', () => {
    const start = performance.now();
    let last = start, stall = 0;
    const tick = () => { stall = Math.max(stall, performance.now() - last); last = performance.now(); };
    const ticks = setInterval(tick);
    new MutationObserver(() => {
      clearInterval(ticks);
      tick();
      resolve({seconds: (last - start) / 1000, stall: stall / 1000});
    }).observe(document.getElementById('answer'), {childList: true});
  }, true);
}); }"""


def time_page(browser, address, file):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address, wait_until="networkidle")
        page.evaluate(WATCH)
        page.set_input_files("#file", file)
        timing = page.evaluate("timing")
        if "libcudnn.so.8" not in page.text_content("#answer"):
            sys.exit(f"the fault in the log was not found: {page.inner_text('#answer')}")
    return timing["seconds"], timing["stall"]


def main():
    results = []
    with tempfile.TemporaryDirectory() as folder, served(SITE) as (address, _), chromium() as browser:
        file = Path(folder, "train.log")
        for shape, write in {
            "in lines": lambda: write_log(file, MEGABYTES, "\n"),
            "as one line": lambda: write_log(file, MEGABYTES, " "),
            "in which no line comes twice": lambda: write_unrepeated_log(file, MEGABYTES),
        }.items():
            write()
            rounds = [
                (time_once([WHYGPU, "explain", str(file)], [1]).seconds, *time_page(browser, address, file))
                for _ in range(ROUNDS)
            ]
            native, page, stall = map(statistics.median, zip(*rounds, strict=True))
            results.append(page <= MOST_TIMES_NATIVE * native and stall <= MOST_STALL_SHARE * native)
            print(
                f"{'ok  ' if results[-1] else 'MISS'} {MEGABYTES} MB {shape}: {page:.2f} s, {page / native:.1f} times "
                f"the program's {native:.2f} s; a key waits at most {stall * 1000:.0f} ms"
            )
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
