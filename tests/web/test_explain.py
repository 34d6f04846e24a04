"""The first view, held to the command."""

import gzip
import json
import random
import tempfile
from pathlib import Path

from browser import PROJECT, SITE, WHYGPU, SiteTest, command, command_json
from playwright.sync_api import expect

import planted_markup
from planted_markup import ACTIVE_MARKUP, LOGS, SNAPSHOTS

FAULT = "AssertionError: Torch not compiled with CUDA enabled"
NOTEBOOK = {
    "cells": [
        {"cell_type": "code", "outputs": [], "source": ["import torch"]},
        {"cell_type": "code", "outputs": [{"traceback": [f"{FAULT} {ACTIVE_MARKUP}"]}], "source": ["net.cuda()"]},
    ],
    "nbformat": 4,
}


class Explain(SiteTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.open()

    def file_of(self, content, name="input.log"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def expect_no_planted_markup(self):
        found = self.page.evaluate("[document.querySelectorAll('planted, main img').length, window.planted]")
        self.assertEqual(found, [0, None])

    def test_each_stored_log_and_snapshot_gets_the_commands_json(self):
        for file in [*LOGS, *SNAPSHOTS, PROJECT / "examples/post-000.json"]:
            with self.subTest(file.name):
                report = command_json(*(["explain"] if file in LOGS else ["check", "--from"]), file)
                self.assertEqual(self.give(file), report)
                self.assertIn(report["summary"].replace("`", ""), self.shown())
                self.assertEqual(self.paste(file.read_text("utf-8")), report)

    def test_the_report_is_that_of_the_html_flag(self):
        self.give(SNAPSHOTS[0])
        self.assertIn(
            self.page.evaluate("answers.at(-1).html"), command("check", "--html", "--from", SNAPSHOTS[0]).stdout
        )

    def test_each_example_is_one_click_away(self):
        causes = []
        for button in self.page.locator("[data-example]").all():
            causes.append(self.answer_to(button.click)["findings"][0]["cause"])
        self.assertEqual(
            causes,
            ["cpu-only-build", "library-missing", "addon-mismatch", "harmless", "addon-mismatch", "library-missing"],
        )

    def test_typing_is_answered_and_clearing_clears(self):
        self.page.keyboard.type("CUDA error: out of memory")
        expect(self.page.locator(".wg-cause")).to_have_text("out-of-memory")
        self.page.fill("#text", "")
        expect(self.page.locator("#welcome")).to_be_visible()
        self.assertEqual(self.shown(), "")

    def test_typing_after_a_file_says_that_the_file_is_left_out(self):
        self.give(FAULT, "train.log")
        self.answer_to(lambda: self.page.type("#text", "RTX 3060"))
        expect(self.page.locator("#source")).to_contain_text("no longer about train.log")

    def test_going_back_keeps_the_text_and_its_answer(self):
        self.paste(FAULT)
        self.page.get_by_role("link", name="Causes").click()
        self.page.go_back()
        expect(self.page.locator("#text")).to_have_value(FAULT)
        expect(self.page.locator(".wg-cause")).to_have_text("cpu-only-build")

    def test_a_file_can_be_dropped_anywhere(self):
        self.page.evaluate(
            """text => {
              const dataTransfer = new DataTransfer();
              dataTransfer.items.add(new File([text], 'tmp'));
              document.querySelector('h1').dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));
            }""",
            FAULT,
        )
        expect(self.page.locator(".wg-cause")).to_have_text("cpu-only-build")

    def test_a_snapshot_is_found_in_a_post(self):
        post = f"It still fails. Here it is:\n```\n{SNAPSHOTS[0].read_text()}```\nThanks!\n"
        self.assertEqual(self.paste(post), command_json("check", "--from", SNAPSHOTS[0]))

    def test_the_lines_that_matter_are_marked(self):
        harmless = "W TF-TRT Warning: Could not find TensorRT"
        for encoding in ("utf-8", "utf-16"):
            for steps in (3, 300_000):
                with self.subTest(encoding=encoding, steps=steps):
                    lines = [harmless, *(f"étape {step}" for step in range(steps)), f"\x1b[31m{FAULT}\x1b[0m", "bye"]
                    file = self.file_of("\r\n".join(lines).encode(encoding))
                    self.assertEqual(self.give(file), command_json("explain", file))
                    expect(self.page.locator("#lines .matters .place")).to_have_text(str(steps + 2))
                    expect(self.page.locator("#lines mark")).to_have_text(FAULT)
                    expect(self.page.locator("#lines .harmless")).to_contain_text(f"{harmless}You can ignore this")
                    expect(self.page.locator("#lines")).to_contain_text(f"étape {steps - 1}")
                    self.assertLess(self.page.locator("#lines .line").count(), 10)

    def test_a_library_that_is_needed_is_told_from_one_that_is_not(self):
        self.page.get_by_role("button", name="a missing library").click()
        expect(self.page.locator("#lines .matters").first).to_contain_text("libcudnn.so.8")
        expect(self.page.locator("#lines .harmless")).to_contain_text("libnvinfer.so.7")

    def test_a_notebook_is_read_by_its_cells(self):
        file = self.file_of(json.dumps(NOTEBOOK, indent=1), "train.ipynb")
        self.assertEqual(self.give(file), command_json("explain", file))
        expect(self.page.locator("#lines .matters")).to_contain_text(f"cell 2{FAULT} {ACTIVE_MARKUP}")
        self.expect_no_planted_markup()

    def test_a_long_paste_is_read_whole_and_kept_out_of_the_box(self):
        text = "step done\n" * 100_000 + FAULT
        self.assertEqual(self.paste(text), command_json("explain", self.file_of(text)))
        self.assertEqual(self.page.input_value("#text"), "")

    def test_a_large_file_shows_progress_and_gives_way_to_what_is_typed(self):
        file = self.file_of("step done\n" * 2_000_000 + FAULT)
        self.page.evaluate(
            """() => {
              const bar = document.getElementById('progress');
              window.shares = [];
              const keep = () => bar.checkVisibility() && shares.push(bar.value);
              new MutationObserver(keep).observe(bar, {attributes: true});
            }"""
        )
        self.assertEqual(self.give(file)["findings"][0]["cause"], "cpu-only-build")
        self.assertGreater(len({share for share in self.page.evaluate("shares") if 0 < share < 1}), 3)
        expect(self.page.locator("#progress")).to_be_hidden()

        self.page.set_input_files("#file", file)
        self.page.fill("#text", "CUDA error: out of memory")
        expect(self.page.locator("#lines mark")).to_have_text("CUDA error: out of memory")
        expect(self.page.locator(".wg-cause")).to_have_text("out-of-memory")

    def test_the_fix_is_copied_by_keyboard(self):
        commands = self.paste(FAULT)["findings"][0]["fixes"][0]["commands"]
        for _ in range(20):
            self.page.keyboard.press("Tab")
            if self.page.evaluate("document.activeElement.textContent") == "Copy":
                break
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("button", name="Copied")).to_be_focused()
        self.assertEqual(self.clipboard(), "\n".join(commands))

    def test_the_bug_report_is_the_commands_redacted_markdown(self):
        log = f'  File "/home/margot/env/lib/python3.12/site-packages/torch/cuda/__init__.py", line 4\n{FAULT}\n'
        for words, file in ((["explain"], self.file_of(log)), (["check", "--from"], SNAPSHOTS[0])):
            self.give(file)
            self.page.get_by_role("button", name="Copy for a bug report").click()
            expect(self.page.locator("#copied")).to_contain_text("Copied")
            self.assertEqual(self.clipboard(), command(*words, file, "--markdown").stdout)
            self.assertIn("/home/USER/", self.clipboard())
            self.assertNotIn("margot", self.clipboard())

    def test_markup_in_a_log_or_a_files_name_stays_text(self):
        for text in planted_markup.logs():
            log = self.give(text, f"{ACTIVE_MARKUP.replace('/', '')}.log")["facts"]["log"]
            if log["lines"]:
                expect(self.page.locator("#lines")).to_contain_text("<planted>")
            self.expect_no_planted_markup()
        expect(self.page.locator("#source")).to_contain_text("<planted><img")

    def test_markup_in_any_field_of_a_snapshot_stays_text(self):
        shown = 0
        for snapshot in SNAPSHOTS:
            changed = planted_markup.with_each_field_changed(snapshot)
            for text in [planted_markup.with_renamed_parts(snapshot), *changed]:
                self.give(text)
                shown += "<planted>" in self.page.text_content("#answer")
                self.expect_no_planted_markup()
        self.assertGreater(shown, 20)

    def test_bad_input_gets_a_clear_message(self):
        snapshot = SNAPSHOTS[0].read_text()
        for name, content, says in [
            ("empty.log", b"", "The input is empty"),
            ("blank.log", " \n\n", "The input is empty"),
            ("screenshot.png", random.Random(1).randbytes(100_000), "If it is a screenshot, copy the text"),
            ("train.log.gz", gzip.compress(snapshot.encode()), "unpack it first"),
            ("ollama", Path(WHYGPU).read_bytes()[:100_000], "This is a program"),
            ("train.py", "import torch\n", "This is a script"),
            ("huge.json", snapshot + " " * 5_000_000, "huge.json is larger than 4 MB"),
            ("requirements.txt", "torch\n" + "#" * 34_000_000, "requirements.txt is larger than 32 MB"),
            ("requirements-dev.txt", "-r base.txt\ntorch\n", "This page has just the one file"),
            ("environment.yml", "dependencies:\n  - pytorch\n", "is for conda"),
            ("cut.json", snapshot[:5000], "cut.json is cut short or damaged"),
        ]:
            with self.subTest(name):
                self.assertIn("error", self.give(content, name))
                self.assertIn(says, self.shown())
                expect(self.page.locator("#share")).to_be_hidden()
        self.assertEqual(self.give(FAULT, "-")["verdict"], "problem")

    def test_an_engine_that_does_not_load_is_said_and_tried_again(self):
        self.page.context.route("**/engine.wasm", lambda route: route.fulfill(body="not a module"))
        self.open()
        self.page.fill("#text", FAULT)
        expect(self.page.locator("#answer")).to_contain_text("whygpu could not run here")
        self.page.context.unroute("**/engine.wasm")
        self.assertEqual(self.give(FAULT)["verdict"], "problem")
        self.errors.clear()

    def test_the_site_is_small(self):
        self.assertLess(sum(len(gzip.compress(file.read_bytes())) for file in SITE.rglob("*.*")), 1_000_000)
