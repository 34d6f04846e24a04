"""The report in a real JupyterLab."""

import unittest

from browser import chromium
from notebook import jupyter, run_cells
from playwright.sync_api import expect

from planted_markup import ACTIVE_MARKUP

TEXT = f"ValueError: costs $1 or $2 {ACTIVE_MARKUP}"
CELLS = [
    "import whygpu\nwhygpu.explain('AssertionError: Torch not compiled with CUDA enabled')",
    f"whygpu.explain({TEXT!r})",
    "whygpu.check(probe=False)",
]


class Notebook(unittest.TestCase):
    def test_a_report_has_its_picture_copies_its_fix_and_keeps_text_as_text(self):
        with jupyter(CELLS) as address, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1280, "height": 2000}, permissions=["clipboard-read", "clipboard-write"]
            )
            run_cells(page, address, len(CELLS))
            fault, unrelated, machine = page.locator(".whygpu").all()

            expect(fault.locator(".wg-chain .wg-bad")).to_contain_text("Framework broken")
            expect(fault.locator(".wg-chain")).to_have_css("display", "flex")
            fault.get_by_role("button", name="Copy").first.click()
            expect(fault.get_by_role("button", name="Copied")).to_be_visible()
            commands = fault.locator("pre").first.locator("div").all_text_contents()
            self.assertIn("pip install torch", commands[-1])
            self.assertEqual(page.evaluate("navigator.clipboard.readText()"), "\n".join(commands))

            expect(machine.locator(".wg-chain li")).to_have_count(5)
            # Mathematics is set a moment later.
            page.wait_for_load_state("networkidle")
            expect(unrelated.locator(".wg-summary")).to_contain_text(TEXT)
            self.assertEqual(page.locator(".whygpu :is(planted, img, mjx-container)").count(), 0)
            self.assertIsNone(page.evaluate("window.planted"))
