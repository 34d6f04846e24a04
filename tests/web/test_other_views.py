"""The form of `versions`, requirements files, the pages of the causes, and what holds for every view."""

import tempfile
import urllib.parse
from pathlib import Path

from browser import PHONE, SiteTest, command_json
from playwright.sync_api import expect

from planted_markup import ACTIVE_MARKUP, LOGS, SNAPSHOTS


class Versions(SiteTest):
    def ask(self, **fields):
        """Follows a link to the filled form."""
        self.open("versions.html")
        expect(self.page.locator(".wg-summary")).to_be_visible()
        return self.answer_to(lambda: self.open(f"versions.html#{urllib.parse.urlencode(fields)}"))

    def test_it_answers_as_the_command_does_of_a_machine_without_files(self):
        empty = self.enterContext(tempfile.TemporaryDirectory())
        for packages, system, assumed in [
            ("torch", "linux", {}),
            ("torch", "windows", {"gpu": "GTX 1060", "driver": "536.23", "python": "3.11"}),
            ("tensorflow==2.16", "windows", {"python": "3.10"}),
            ("jax", "linux", {"gpu": "RTX 5090", "driver": "12.4"}),
            ("torch", "linux", {"gpu": "gfx1100"}),
            ("torch torchvision xformers", "windows", {"gpu": "RTX 3060", "python": "3.12"}),
            ("torch flash-attn", "linux", {"gpu": "RTX 3060", "driver": "580", "python": "3.12"}),
            ("torch", "linux-aarch64", {"python": "3.12"}),
        ]:
            with self.subTest(packages, system=system, **assumed):
                flags = dict(zip(["os", "arch"], system.split("-"), strict=False)) | assumed
                words = [f"--assume-{name}={value}" for name, value in flags.items()]
                answer = command_json("versions", *packages.split(), "--root", empty, *words)
                self.assertEqual(self.ask(packages=packages, system=system, **assumed), answer)
                for piece in (answer["summary"], *answer["commands"]):
                    self.assertIn(piece, self.shown())
                if answer["exit_code"] != 0:
                    self.assertEqual(self.page.locator(".wg-good").count(), 0)

    def test_an_install_command_is_taken_for_its_packages(self):
        self.assertEqual(self.ask(packages='pip install "torch >= 2.4, <2.6"')["packages"][0]["version"], "2.5.1")

    def test_an_answer_that_needs_it_links_to_it(self):
        self.open()
        self.paste("ERROR: No matching distribution found for torch")
        self.page.get_by_role("link", name="Ask the Versions form").click()
        expect(self.page.locator("#answer")).to_contain_text("pip install torch")

    def test_it_vouches_only_for_a_whole_machine_and_keeps_it_in_the_address(self):
        self.open("versions.html")
        expect(self.page.locator("#answer")).to_contain_text("Fill in your card, driver and Python")
        expect(self.page.locator(".wg-good")).to_have_count(0)
        for label, value in {"Card": "GTX 1060", "Driver": "560.35", "Python": "3.12"}.items():
            self.page.get_by_label(label).fill(value)
        expect(self.page.locator(".wg-good")).to_contain_text("Fits")
        self.page.reload()
        self.page.get_by_role("button", name="Copy").click()
        expect(self.page.get_by_role("button", name="Copied")).to_be_visible()
        self.assertRegex(self.clipboard(), r"pip install torch==\S+\+cu126 ")

    def test_a_wrong_field_is_named_and_its_markup_stays_text(self):
        for name, label in {"gpu": "Card", "driver": "Driver", "python": "Python", "packages": None}.items():
            with self.subTest(name):
                self.assertIn("error", self.ask(**{"packages": "torch", name: "<planted>" + ACTIVE_MARKUP}))
                self.assertIn("<planted>", self.shown())
                self.assertEqual(self.page.locator("planted, main img").count(), 0)
                if label:
                    self.assertIn(f"“{label}”", self.shown())
                    expect(self.page.get_by_label(label)).to_have_attribute("aria-invalid", "true")


class Requirements(SiteTest):
    PYPROJECT = '[project]\nname = "sorter"\nversion = "1"\ndependencies = [\n  "torch==2.8.0",\n]\n'

    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "empty").mkdir()
        self.open()

    def by_command(self, name, text, *flags):
        (self.folder / name).write_text(text)
        return command_json("check", "-r", name, "--root", "empty", *flags, folder=self.folder)

    def links(self):
        return self.page.locator(".wg-chain li").evaluate_all("links => links.map(link => link.className.slice(3))")

    def test_a_file_is_judged_for_the_machine_in_the_form(self):
        for name, text in {"requirements.txt": "tqdm\ntorch==2.8.0\n", "pyproject.toml": self.PYPROJECT}.items():
            with self.subTest(name):
                self.open()
                self.assertEqual(self.give(text, name), self.by_command(name, text, "--assume-os=linux"))
                self.assertEqual(self.page.locator(".wg-good").count(), 0, "no card is known yet")
                self.assertIn("name one with the field “Card”", self.shown())

                answer = self.answer_to(lambda: self.page.get_by_label("System").select_option("windows"))
                self.assertEqual(answer, self.by_command(name, text, "--assume-os=windows"))
                self.assertEqual(self.links(), ["grey", "grey", "grey", "bad", "grey"])
                expect(self.page.locator("#lines mark")).to_contain_text("torch==2.8.0")
                for edit in answer["findings"][0]["fixes"][0]["edits"]:
                    self.assertIn("".join(edit["lines"]), self.page.text_content("#answer"))

    def test_a_wrong_card_can_be_put_right(self):
        self.paste("torch==2.8.0\ntorchvision==0.23.0\n")
        self.answer_to(lambda: self.page.get_by_label("Card").fill("toaster"))
        expect(self.page.get_by_label("Card")).to_have_attribute("aria-invalid", "true")
        self.page.get_by_label("Card").fill("RTX 4090")
        self.page.get_by_label("Driver").fill("580")
        expect(self.page.locator(".wg-verdict.wg-grey")).to_be_visible()
        self.page.fill("[name=python]", "3.12")
        expect(self.page.locator(".wg-verdict.wg-good")).to_be_visible()
        self.assertEqual(self.links(), ["grey", "grey", "good", "good", "good"])

    def test_a_log_that_names_packages_stays_a_log(self):
        answer = self.paste("torch==2.8.0\nAssertionError: Torch not compiled with CUDA enabled")
        self.assertIsNotNone(answer["facts"]["log"])
        expect(self.page.locator("#machine")).to_be_hidden()

    def test_markup_stays_text(self):
        for text in (f"torch==2.8.0 # {ACTIVE_MARKUP}\ntorchvision==0.19.0\n", f"torch=={ACTIVE_MARKUP}\n"):
            self.give(text, "<planted>requirements.txt")
            self.assertIn("<planted>", self.shown())
            self.assertEqual(self.page.locator("planted, main img").count(), 0)


class Causes(SiteTest):
    def test_each_has_a_page_with_the_commands_words(self):
        causes = command_json("causes")["causes"]
        self.open("causes/index.html")
        links = self.page.locator("main li a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
        self.assertCountEqual(links, [f"{cause['cause']}.html" for cause in causes])
        for cause in causes:
            self.open(f"causes/{cause['cause']}.html")
            shown = " ".join(self.page.inner_text("main").split())
            self.assertIn(cause["summary"][1:], shown)
            for part in ("explanation", "remedy"):
                self.assertIn(" ".join(cause[part].replace("`", "").split()), shown)

    def test_a_report_links_to_its_cause(self):
        self.open()
        self.give(LOGS[0])
        with self.page.expect_popup() as popup:
            self.page.get_by_role("link", name="about this cause").first.click()
        expect(popup.value.locator("main")).to_contain_text(f"whygpu calls this {LOGS[0].stem}")


class Phone(SiteTest):
    def expect_no_sideways_scrolling(self):
        self.page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), 320)

    def test_nothing_is_wider_than_the_smallest_phone(self):
        self.page.set_viewport_size(PHONE | {"width": 320})
        self.open()
        for file in LOGS + SNAPSHOTS:
            with self.subTest(file.name):
                self.give(file)
                self.expect_no_sideways_scrolling()
        for name, ready in {"versions.html": "details", "causes/index.html": "h1"}.items():
            self.open(name)
            self.page.wait_for_selector(ready)
            self.expect_no_sideways_scrolling()

    def test_the_answer_to_an_example_comes_into_sight(self):
        self.page.set_viewport_size(PHONE)
        self.open()
        self.page.locator("[data-example]").first.click()
        expect(self.page.locator(".wg-chain")).to_be_in_viewport(ratio=1)
