"""`--html`, read back by Python's parser and held to the JSON of the same input. tests/web has a real browser."""

import json
import os
import subprocess
import unittest
from html.parser import HTMLParser

import planted_markup
from planted_markup import LOGS, SNAPSHOTS

WHYGPU = os.environ["WHYGPU"]
FRAME = {"html", "head", "meta", "title", "body", "style", "script"}
BLOCKS = {"div", "p", "pre", "ol", "ul", "li", "dl", "dt", "dd", "details", "summary"}
TAGS = FRAME | BLOCKS | {"span", "b", "code", "samp", "button"}
HEALTHY = planted_markup.TESTS / "snapshots/schema-1--ok--linux-tensorflow.json"
EXPLAIN, REPLAY = ["explain"], ["check", "--from", "-"]


def whygpu(words, text):
    return subprocess.run([WHYGPU, *words], input=text, capture_output=True, encoding="utf-8", timeout=60)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.open, self.links = [], set(), [], []
        self.text = self.unfolded = ""
        self.feed(html)
        assert not self.open, self.open

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag == "li" and self.open[-1][0] == "ol":
            self.links.append(dict(attributes)["class"].removeprefix("wg-"))
        if tag != "meta":
            self.open.append((tag, ("open", None) in attributes))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        if self.open and self.open[-1][0] not in FRAME:
            self.text += data
            self.unfolded += "" if ("details", False) in self.open else data


def plain(sentence):
    return sentence.replace("`", "").lower()


class Html(unittest.TestCase):
    def page_and_report(self, words, text):
        html, as_json = whygpu([*words, "--html"], text), whygpu([*words, "--json"], text)
        self.assertEqual(html.returncode, as_json.returncode)
        page = Page(html.stdout)
        self.assertLessEqual(set(page.tags), TAGS)
        self.assertEqual([page.tags.count(tag) for tag in ("style", "script")], [1, 1])
        self.assertFalse([name for name in page.attributes if name in ("src", "href") or name.startswith("on")])
        return page, json.loads(as_json.stdout)

    def expect_all_of(self, report, page):
        sentences, exact = [report["summary"], *report["unchecked"]], []
        for finding in report["findings"]:
            sentences += [*finding["notes"], *(fix["summary"] for fix in finding["fixes"])]
            exact += [finding["cause"], *(evidence.split(": ", 1)[1] for evidence in finding["evidence"])]
            exact += [line for fix in finding["fixes"] for line in fix["commands"] + fix["lines"]]
        for sentence in sentences:
            self.assertIn(plain(sentence), plain(page.text))
        for piece in exact:
            self.assertIn(piece, page.text)

    def test_it_holds_the_whole_report_and_folds_all_but_the_first_fix(self):
        for file in LOGS + SNAPSHOTS:
            with self.subTest(file.name):
                page, report = self.page_and_report(EXPLAIN if file in LOGS else REPLAY, file.read_text("utf-8"))
                self.expect_all_of(report, page)
                self.assertIn(plain(report["summary"]), plain(page.unfolded))
                for at, fix in enumerate(fix for finding in report["findings"] for fix in finding["fixes"]):
                    self.assertEqual(plain(fix["summary"]) in plain(page.unfolded), at == 0, fix["summary"])

    def test_each_problem_marks_a_link_and_no_failed_run_shows_a_sound_one(self):
        for log in LOGS:
            with self.subTest(log.name):
                page, report = self.page_and_report(EXPLAIN, log.read_text("utf-8"))
                self.assertEqual(len(page.links), 5)
                self.assertEqual("bad" in page.links or "warn" in page.links, report["verdict"] == "problem")
                self.assertNotIn("good", page.links)

    def test_the_verdict_is_green_only_where_a_gpu_is_reached(self):
        for words, text, colour in [
            (REPLAY, HEALTHY.read_text("utf-8"), "good"),
            (EXPLAIN, "Num GPUs Available: 1", "good"),
            (EXPLAIN, "Could not load dynamic library 'cudart64_110.dll'; dlerror: cudart64_110.dll not found", "grey"),
        ]:
            with self.subTest(text[:50]):
                self.assertEqual(self.page_and_report(words, text)[1]["verdict"], "ok")
                self.assertIn(f'"wg-verdict wg-{colour}"', whygpu([*words, "--html"], text).stdout)

    def test_a_snapshot_that_is_older_than_add_ons_does_not_say_that_there_are_none(self):
        self.assertIn("Add-ons not confirmed", self.page_and_report(REPLAY, HEALTHY.read_text("utf-8"))[0].text)

    def test_a_requirements_file_shows_its_edit_and_is_green_only_for_a_known_machine(self):
        check = ["check", "-r", "-", "--assume-os=linux", "--assume-python=3.12", "--assume-gpu=4090"]
        page, report = self.page_and_report([*check, "--assume-driver=580"], "torch==2.8.0\ntorchvision==0.19.0\n")
        self.expect_all_of(report, page)
        self.assertIn("In place of line 2 of <stdin>, write:", page.unfolded)
        self.assertEqual(page.links, ["grey", "grey", "good", "good", "bad"])
        self.assertEqual(self.page_and_report(check, "torch==2.8.0\n")[0].links, ["grey"] * 5)
        table = whygpu([*check, "--assume-gpu=1060", "--html"], "torch\n")
        self.assertEqual((table.returncode, table.stdout), (2, ""))

    def test_markup_stays_text(self):
        inputs = [(EXPLAIN, text) for text in planted_markup.logs()]
        inputs += [(REPLAY, planted_markup.with_renamed_parts(snapshot)) for snapshot in SNAPSHOTS]
        shown = 0
        for words, text in inputs:
            with self.subTest(text[:200]):
                page, report = self.page_and_report(words, text)
                self.expect_all_of(report, page)
                shown += "<planted>" in page.text
        self.assertGreater(shown, len(inputs) // 2)

    def test_it_has_no_credentials_and_hiding_them_cuts_no_tag(self):
        text = "ValueError: no answer from https://ann:hunter2@example.org/simple?token=sesame1234 or https://ann:"
        in_json = json.loads(whygpu(["explain", "--json", "--with-text"], text).stdout)["html"]
        self.assertIn(in_json, whygpu(["explain", "--html"], text).stdout)
        self.assertIn("https://LOGIN@example.org", Page(in_json).text)
        self.assertNotRegex(in_json, "hunter2|sesame")

    def test_it_is_one_format_of_three(self):
        for other in ("--json", "--markdown"):
            result = whygpu(["explain", "--html", other], "CUDA error: out of memory")
            self.assertEqual(result.returncode, 2)
            self.assertIn("excludes", result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
