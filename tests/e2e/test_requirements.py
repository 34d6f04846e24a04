"""`check -r` on requirements files: which build a line gets, what is wrong with it, and the lines that mend it."""

import json
import os
import unittest

from requirements_case import INDEX, LINUX, WINDOWS, RequirementsCase, alarms, machine, picks

FOR_WINDOWS = f"--extra-index-url {INDEX}/cu128\ntorch==2.8.0+cu128"
FLASH_ATTN = "https://example.org/flash_attn-2.7.4%2Bcu12torch2.5cxx11abiFALSE-cp312-cp312-linux_x86_64.whl"


class WhichBuild(RequirementsCase):
    def test_the_index_the_local_version_and_the_system_decide(self):
        for lines, options, pick, cuda in [
            ("torch==2.4.1", LINUX, "torch 2.4.1", "12.1"),
            ("torch==2.11.0", LINUX, "torch 2.11.0", "13.0"),
            ("torch==2.4.1", WINDOWS, "torch 2.4.1", None),
            ("torch==2.4.1+cu118", WINDOWS, "torch 2.4.1+cu118", "11.8"),
            (f"torch==2.4.1\n--extra-index-url {INDEX}/cu124", WINDOWS, "torch 2.4.1+cu124", "12.4"),
            (f"-i {INDEX}/cu121\ntorch", WINDOWS, "torch 2.5.1+cu121", "12.1"),
            (f"-f {INDEX}/cu118/torch_stable.html\ntorch==2.2.2", LINUX, "torch 2.2.2+cu118", "11.8"),
            (f"--extra-index-url {INDEX}/cpu\ntorch==2.8.0", LINUX, "torch 2.8.0+cpu", None),
            # pip takes the newest release of any index, and this one has ended.
            (f"--extra-index-url {INDEX}/cu121\ntorch<2.9", WINDOWS, "torch 2.8.0", None),
            ("-i https://mirror.example.org/pytorch-wheels/cu126/\ntorch==2.8.0", WINDOWS, "torch 2.8.0+cu126", "12.6"),
            ("-i https://example.org/llama/whl/cu126\ntorch==2.8.0", WINDOWS, "torch 2.8.0", None),
            (f"{INDEX}/cu124/torch-2.6.0%2Bcu124-cp312-cp312-win_amd64.whl", WINDOWS, "torch 2.6.0+cu124", "12.4"),
            ("torch==2.3.1; os_name == 'nt'\ntorch==2.5.1 ; os_name != 'nt'", LINUX, "torch 2.5.1", "12.4"),
        ]:
            with self.subTest(lines):
                report = self.judge(lines, options)
                self.assertEqual((picks(report)[0], report["facts"]["frameworks"][0]["cuda"]), (pick, cuda))

    def test_what_is_not_pinned_follows_the_pins_beside_it(self):
        self.assertEqual(picks(self.judge("torch\nxformers==0.0.28.post1"))[0], "torch 2.4.1")
        self.assertEqual(picks(self.judge("torchvision\ntorch==2.5.1")), ["torch 2.5.1", "torchvision 0.20.1"])
        self.assertEqual(picks(self.judge("torch==2.4.1+cu118\ntorchvision==0.19.1"))[1], "torchvision 0.19.1+cu118")
        report = self.judge("torchaudio\nvllm==0.11.0")
        self.assertEqual((report["verdict"], picks(report)[:2]), ("ok", ["torch 2.8.0", "torchaudio 2.8.0"]))

    def test_another_builds_pins_are_not_held_against_a_line(self):
        self.assertEqual(self.judge("torch==2.12.0+cu126\nnvidia-nccl-cu12==2.29.3")["verdict"], "ok")

    def test_a_build_of_pytorchs_index_needs_that_index(self):
        lines = "torch==2.5.1+cu121\ntorchvision==0.20.1+cu121"
        self.assertEqual(alarms(self.judge(lines, WINDOWS)), [("warning", "platform-unsupported")])
        mended = self.mended(lines, "platform-unsupported", WINDOWS)
        self.assertEqual(mended.strip(), f"--extra-index-url {INDEX}/cu121\n{lines}")

    def test_an_unpinned_addon_may_be_left_with_only_its_source(self):
        report = self.judge("torch==2.5.1\nxformers", WINDOWS)
        self.assertIn("xformers 0.0.29.post1 has no wheel for Windows", [one["summary"] for one in report["findings"]])

    def test_vllm_needs_a_newer_card_than_pytorch(self):
        options = machine(gpu="P40", driver="550.54")
        self.assertEqual(alarms(self.judge("vllm==0.8.5", options)), [("error", "gpu-arch-unsupported")])
        self.assertEqual(self.whygpu("versions", "vllm", *options).returncode, 1)

    def test_jax_is_as_new_as_the_plugin_that_it_asks_for(self):
        newest = json.loads(self.whygpu("versions", "jax", "--json", *LINUX).stdout)["recommended"]
        extra = newest["pip_arguments"][0].split("==")[0]
        self.assertEqual(picks(self.judge(extra)), [f"jax {newest['version']}"])

    def test_jax_that_may_not_install_is_not_called_ok(self):
        for lines in ["jax[cuda12]==0.4.35", "jax[cuda12]==0.4.38\njaxlib==0.4.30"]:
            self.assertEqual(self.judge(lines)["verdict"], "unknown", lines)

    def test_no_python_is_claimed_where_none_is_known(self):
        self.search_path = str(self.folder)
        report = self.judge("torch==2.1.0", LINUX[:-2])
        self.assertIn("any Python", report["facts"]["requirements"]["judged_for"])
        self.assertIn("--assume-python", " ".join(report["unchecked"]))

    def test_a_guess_is_shown_and_is_never_certain(self):
        pinned = self.judge("torch==2.8.0", WINDOWS)["findings"][0]
        self.assertEqual((pinned["certainty"], pinned["file"], pinned["line"]), ("certain", "requirements.txt", 1))
        for lines, guess in [
            ("torch<2.9", "taken to be 2.8.0"),
            ("-i https://example.org/a\ntorch==2.8.0", "example.org/"),
        ]:
            finding = self.judge(lines, WINDOWS)["findings"][0]
            self.assertEqual(finding["certainty"], "likely")
            self.assertIn(guess, "\n".join(one for one in finding["evidence"] if one.startswith("assumed")))
        self.write("requirements.txt", "torch<2.9")
        self.assertIn("not pinned", self.whygpu("-r", "requirements.txt", *LINUX).stdout)

    def test_what_the_tables_lack_is_not_called_ok(self):
        for lines in [
            "transformers",
            "torch==9.0.0",
            "torch @ git+https://example.org/pytorch",
            f"--pre -i {INDEX}/nightly/cu130\ntorch",
            f"-f {INDEX}/torch_stable.html\ntorch==2.2.2",
            "torch==2.8.0\n-r https://example.org/more.txt",
            "tensorflow==2.19.0",
            f"--index-url {INDEX}/cu128\ntorch\ngradio",
            "onnxruntime-gpu[cuda,cudnn]\nonnxruntime",
        ]:
            with self.subTest(lines):
                self.assertEqual(self.judge(lines)["verdict"], "unknown")
        report = self.judge("torch==2.8.0\nflash-attn\nrequests==2.32.0")
        self.assertEqual([one["name"] for one in report["facts"]["not_judged"]], ["flash-attn", "requests"])
        self.assertIn("uv pip compile", report["unchecked"][-1])


class Faults(RequirementsCase):
    def test_each_gets_its_cause_and_lines_that_mend_it(self):
        for lines, options, cause, expected in [
            (
                "torch==2.8.0\ntorchvision",
                WINDOWS,
                "cpu-only-build",
                f"{FOR_WINDOWS}\ntorchvision==0.23.0",
            ),
            (
                f"-i {INDEX}/cu121\ntorch==2.4.1\ntorchvision==0.19.1+cu121",
                machine(gpu="5090"),
                "gpu-arch-unsupported",
                f"--extra-index-url {INDEX}/cu128\ntorch==2.7.1+cu128\ntorchvision==0.22.1",
            ),
            (
                "torch==2.11.0  # why",
                machine(driver="570.26"),
                "driver-too-old",
                f"--extra-index-url {INDEX}/cu128\ntorch==2.11.0+cu128  # why",
            ),
            ("torch==2.8.0\ntorchaudio", LINUX, "addon-mismatch", "torch==2.8.0\ntorchaudio==2.8.0"),
            ("torch==2.8.0\ntorchvision==0.22.1", LINUX, "addon-mismatch", "torch==2.8.0\ntorchvision==0.23.0"),
            ("vllm==0.11.0\nxformers==0.0.32.post2", LINUX, "package-conflict", "vllm==0.11.0\nxformers==0.0.32.post1"),
            ("torch==2.0.1", LINUX, "platform-unsupported", "torch==2.2.2\nnumpy<2"),
            (
                f"{FOR_WINDOWS}\ntriton==3.4.0",
                WINDOWS,
                "platform-unsupported",
                f"{FOR_WINDOWS}\ntriton==3.4.0; sys_platform == 'linux'",
            ),
            (
                "torch==2.8.0\nonnxruntime-gpu==1.18.0\nnumpy<2",
                LINUX,
                "library-wrong-version",
                "torch==2.8.0\nonnxruntime-gpu==1.19.2\nnumpy<2",
            ),
            (
                f"{FOR_WINDOWS}\nnvidia-nccl-cu12==2.27.3",
                WINDOWS,
                "platform-unsupported",
                f"{FOR_WINDOWS}\nnvidia-nccl-cu12==2.27.3; sys_platform == 'linux'",
            ),
            ("torch==2.7.1\nnumpy==1.24.4", LINUX, "platform-unsupported", "torch==2.7.1\nnumpy==1.26.4"),
            ("sympy==1.13.1\ntorch==2.0.1", LINUX, "platform-unsupported", "torch==2.2.2\nnumpy<2"),
            (
                "keras==2.13.1\nnumpy==1.24.3\ntensorflow==2.13.1",
                machine(python="3.13"),
                "platform-unsupported",
                "numpy<2.6\ntensorflow[and-cuda]==2.20.0",
            ),
            (
                "nvidia-ml-py==12.535.77\nnvidia-nvjitlink-cu12==12.2.140\ntensorflow==2.15.1",
                LINUX,
                "platform-unsupported",
                "nvidia-ml-py==12.535.77\ntensorflow[and-cuda]==2.16.2",
            ),
            ("triton==2.0.0\ntorch==2.8.0", LINUX, "platform-unsupported", "triton\ntorch==2.8.0"),
            ("torch==2.7.0\ntriton==3.0.0", LINUX, "package-conflict", "torch==2.7.0"),
            ("torch==2.5.1\ntorch==2.7.0", LINUX, "package-conflict", "torch==2.7.0\ntorch==2.7.0"),
            ("pytorch==2.8.0", LINUX, "platform-unsupported", "torch==2.8.0"),
            (
                "nvidia-cudnn-cu12==8.9.2.26\ntorch==2.3.1\ntorchvision==0.18.1",
                machine(python="3.13"),
                "platform-unsupported",
                "torch==2.6.0\ntorchvision==0.21.0",
            ),
            (
                "torch==2.16.0\ncupy-cuda13x[ctk]==14.3.0",
                LINUX,
                "package-conflict",
                "torch==2.16.0\ncupy-cuda13x==14.3.0",
            ),
            (
                "torch==2.10.0\ntensorflow[and-cuda]==2.22.1\nnumpy<2.6",
                LINUX,
                "package-conflict",
                "torch==2.10.0\ntensorflow[and-cuda]==2.20.0\nnumpy<2.6",
            ),
            (
                f"-f {INDEX}/cu121\ntorch==2.5.1",
                WINDOWS,
                "cpu-only-build",
                f"--extra-index-url {INDEX}/cu124\n-f {INDEX}/cu121\ntorch==2.5.1+cu124",
            ),
            (
                "onnxruntime==1.20.1; sys_platform in 'darwin linux'",
                LINUX,
                "cpu-only-build",
                "onnxruntime-gpu==1.20.2; (sys_platform in 'darwin linux') and sys_platform != 'darwin'\n"
                "onnxruntime==1.20.1; sys_platform == 'darwin'",
            ),
            ("tensorflow==2.19.0", LINUX, "library-missing", "tensorflow[and-cuda]==2.19.0"),
            (
                "tensorflow==2.15.0",
                machine("windows", python="3.10"),
                "platform-unsupported",
                "tensorflow==2.10.1\nnumpy<2",
            ),
            (
                "tensorflow==2.10.1",
                machine("windows", python="3.10"),
                "package-conflict",
                "tensorflow==2.10.1\nnumpy<2",
            ),
            ("jax==0.6.2\njaxlib==0.6.2", LINUX, "cpu-only-build", "jax[cuda12]==0.6.2"),
            ("cupy-cuda13x[ctk]==14.2.0", machine(gpu="1060"), "gpu-arch-unsupported", "cupy-cuda12x[ctk]==14.2.0"),
            (
                "torch==2.8.0",
                machine(gpu="gfx1100"),
                "wrong-vendor-build",
                f"--extra-index-url {INDEX}/rocm6.4\ntorch==2.8.0+rocm6.4",
            ),
        ]:
            with self.subTest(lines):
                self.assertEqual(self.mended(lines + "\n", cause, options), expected + "\n")

    def test_a_wheels_name_shows_a_mismatch(self):
        self.assertEqual(alarms(self.judge(f"torch==2.5.1\n{FLASH_ATTN}")), [])
        report = self.judge(f"torch==2.8.0\nflash_attn @ {FLASH_ATTN}")
        self.assertEqual((alarms(report), report["findings"][0]["line"]), ([("error", "addon-mismatch")], 2))
        self.assertEqual(report["findings"][0]["fixes"][1]["lines"], ["torch==2.5.1"])
        self.assertEqual(
            alarms(self.judge(f"-i {INDEX}/cu118\ntorch==2.5.1\n{FLASH_ATTN}")), [("error", "addon-mismatch")]
        )
        for options in (WINDOWS, machine(python="3.11")):
            self.assertEqual(
                alarms(self.judge(f"-i {INDEX}/cu124\ntorch==2.5.1\n{FLASH_ATTN}", options)),
                [("error", "platform-unsupported")],
            )

    def test_a_list_that_was_resolved_is_mended_where_it_came_from(self):
        resolved = "# This file was autogenerated by uv\ntorch==2.9.1\n    # via demo\ntorchaudio==2.11.0\n"
        finding = json.loads(self.whygpu("check", "-r", "-", "--json", *LINUX, piped=resolved).stdout)["findings"][0]
        self.assertEqual((finding["cause"], finding["line"]), ("addon-mismatch", 4))
        self.assertEqual(finding["fixes"][0]["lines"], ["torchaudio==2.9.1"])

    def test_several_machines_give_a_table(self):
        several = ["--assume-gpu", "1060,5090", "--assume-gpu", "4090", "--assume-os", "linux,windows"]
        report = self.judge("torch==2.8.0", [*several, "--assume-python", "3.12"])
        self.assertEqual([one["verdict"] for one in report["machines"]], ["problem", "problem"] + ["ok", "problem"] * 2)
        text = self.whygpu("-r", "requirements.txt", *several, "--assume-python", "3.12").stdout
        self.assertRegex(text, r"suits 2 of 6 machines(.|\n)*1060 +Linux +3.12 +fails: gpu-arch-unsupported")
        self.assertEqual(self.whygpu("check", "--assume-gpu", "1060,4090").returncode, 2)


class SavedForms(RequirementsCase):
    CLEAN = f"--extra-index-url {INDEX}/cu118\ntorch==2.4.1\ntorchvision==0.18.1\n"

    def answer(self, content):
        report = self.judge(content, WINDOWS)
        return report.get("error") or (picks(report), alarms(report), report["findings"][0]["summary"])

    def test_each_gives_the_clean_files_answer(self):
        clean = self.answer(self.CLEAN)
        self.assertEqual(clean[:2], (["torch 2.4.1+cu118", "torchvision 0.18.1+cu118"], [("error", "addon-mismatch")]))
        self.write("sub/base.txt", "torch\n-c ../pins.txt\n")
        self.write("pins.txt", "torch==2.4.1\njax==0.6.2\n".encode("utf-16"))
        for form in [
            self.CLEAN.replace("\n", "\r\n"),
            self.CLEAN.replace("\n", "\r"),
            self.CLEAN.rstrip(),
            self.CLEAN.encode("utf-8-sig"),
            self.CLEAN.replace("\n", "\r\n").encode("utf-16"),
            b"\xfe\xff" + self.CLEAN.encode("utf-16-be"),
            b"# caf\xe9\n" + self.CLEAN.encode(),
            self.CLEAN.replace("torch==", "  Torch == ").replace("torchvision==0.18.1", "TORCHVISION (==0.18.1)\t"),
            self.CLEAN.replace("\n", "  # a note\n\n# another \\\n"),
            self.CLEAN.replace("==", "\N{NO-BREAK SPACE}=="),
            self.CLEAN.replace(".1\n", ".1 \\\n    --hash=sha256:00 \\\n    --hash sha256:11\n"),
            f"torch[opt_einsum]>=2,==2.4.1\ntorchvision==0.18.1;python_version>'3'\n--extra-index-url='{INDEX}/cu118/'",
            f"--pre -f{INDEX}/cu118/torch_stable.html --trusted-host a\n-e .\n-e git+https://a.org/b#egg=b\n./c[d]\n{self.CLEAN}",
            f"--extra-index {INDEX}/cu118\n-r sub\\base.txt\n--requirement=sub/base.txt\ntorchvision==0.18.1",
        ]:
            with self.subTest(form):
                self.assertEqual(self.answer(form), clean)


class BadInput(RequirementsCase):
    def test_a_line_that_cannot_be_read_is_named(self):
        for line in [
            "torch=2.4",
            "torch 2.4",
            "torch==2.4 numpy",
            "torch; windows",
            "--frob",
            "-r",
            "-r absent.txt",
            "\0",
        ]:
            with self.subTest(line):
                self.assertRegex(self.refusal(f"numpy\n\n{line}\n"), r"^requirements.txt:3: ")
        for line in ['name = "a', "[.a]", "a\u038b = 1"]:
            self.assertRegex(self.refusal(f"[project]\n{line}\n", "pyproject.toml"), r"^pyproject.toml:2: ")

    def test_loops_and_large_files_are_refused(self):
        self.write("sub/b.txt", "-r ../requirements.txt\n")
        self.assertRegex(self.refusal("-r sub/b.txt\n"), r"^sub/b.txt:1: .*includes itself")
        (self.folder / "again").symlink_to(".")
        self.assertIn("requirements.txt:1", self.refusal("-r again/requirements.txt\n"))
        os.mkfifo(self.folder / "pipe")
        self.assertIn("no plain file", self.refusal("-r pipe\n"))
        self.assertIn("32 MB", self.refusal(b"#" * (33 << 20)))
        self.assertIn("too many parts", self.refusal("[project]\n" + "a." * 100_000 + "a = 1\n", "pyproject.toml"))
        self.assertIn("empty", self.whygpu("check", "-r", "-").stderr)

    def test_a_recipe_is_not_guessed_at(self):
        self.assertIn("RUN whygpu check", self.refusal("FROM python:3.12\nRUN pip install torch\n", "image"))
        self.assertIn("activate", self.refusal("name: a\ndependencies:\n  - pytorch\n", "environment.yml"))

    def test_no_password_is_printed(self):
        for lines in [
            "-i https://me:hunter2@example.org/simple\ntorch",
            "--index-url=https://me:hunter2@example.org/pytorch/cpu\ntorch",
            "torch\nb @ git+https://hunter2@example.org/b\nhttps://example.org/c.zip?token=hunter2",
            "torch @ https://me:hunter2@example.org/torch.zip",
            "torch https://me:hunter2@example.org/simple",
            "-i https://example.org/hunter2/simple\ntorch\nhttps://example.org/hunter2/d.zip",
            "-r https://me:hunter2@example.org/r.txt",
        ]:
            self.write("requirements.txt", lines)
            for options in ([], ["--json"], ["--markdown"], ["--assume-os", "linux"]):
                done = self.whygpu("-r", "requirements.txt", *WINDOWS, *options)
                self.assertTrue(done.stdout + done.stderr)
                self.assertNotIn("hunter2", done.stdout + done.stderr)

    def test_a_file_without_the_flag_gets_the_command(self):
        self.write("requirements.txt", "torch\n")
        self.assertIn("whygpu check -r requirements.txt", self.whygpu("check", "requirements.txt").stderr)


class Sets(RequirementsCase):
    def versions(self, names, options=LINUX):
        done = self.whygpu("versions", *names.split(), *options, "--json")
        return done.returncode, json.loads(done.stdout)

    def test_one_command_installs_a_set_that_check_accepts(self):
        for names, options, expected in [
            ("torch==2.4.1 torchvision xformers", LINUX, "torch==2.4.1 torchvision==0.19.1 xformers==0.0.28.post1"),
            (
                "vllm==0.11.0 xformers torchaudio",
                LINUX,
                "torch==2.8.0 vllm==0.11.0 xformers==0.0.32.post1 torchaudio==2.8.0",
            ),
            (
                "torch==2.8 torchaudio",
                machine(gpu="1060"),
                f"torch==2.8.0+cu126 torchaudio==2.8.0 --index-url {INDEX}/cu126",
            ),
            (
                "torch==2.8 xformers",
                WINDOWS,
                f"torch==2.8.0+cu128 xformers==0.0.32.post2 --extra-index-url {INDEX}/cu128",
            ),
        ]:
            with self.subTest(names):
                code, answer = self.versions(names, options)
                self.assertEqual((code, answer["commands"]), (0, [f"python -m pip install {expected}"]))
                lines = expected.replace(" ", "\n").replace("url\n", "url ")
                self.assertEqual(self.judge(lines, options)["verdict"], "ok")

    def test_frameworks_share_one_cuda(self):
        _, answer = self.versions("torch==2.8.0 onnxruntime jax")
        self.assertEqual({one["cuda"].split(".")[0] for one in answer["packages"]}, {"12"})

    def test_frameworks_agree_on_nvidias_packages(self):
        self.assertIn("tensorflow[and-cuda]==2.20.0", self.versions("torch==2.8 tensorflow")[1]["commands"][0])
        self.assertNotIn("[ctk]", self.versions("torch cupy")[1]["commands"][0])

    def test_no_build_fits_a_driver_that_does_not_run_the_card(self):
        for gpu, driver, cause in [
            ("5090", "550.54", "driver-too-old"),
            ("5090", "12.4", "driver-too-old"),
            ("1060", "590.44", "driver-not-loaded"),
        ]:
            options = machine(gpu=gpu, driver=driver)
            with self.subTest(gpu=gpu, driver=driver):
                self.assertIn(("error", cause), alarms(self.judge("torch==2.7.1", options)))
                for names in ["torch", "torch torchvision"]:
                    code, answer = self.versions(names, options)
                    self.assertEqual((code, answer["constraint"], answer["commands"]), (1, "driver", []))
                    self.assertIn("Change the driver", answer["notes"][0])
        for gpu, driver in [("5090", "570.26"), ("1060", "581.57")]:
            self.assertEqual(self.versions("torch", machine(gpu=gpu, driver=driver))[0], 0)

    def test_packages_are_taken_as_pip_takes_them(self):
        self.assertEqual(self.versions("torch>=2.4,<2.6")[1]["packages"][0]["version"], "2.5.1")
        self.assertEqual(self.versions("torch>=99")[0], 1)
        code, answer = self.versions("torch transformers")
        self.assertEqual((code, len(answer["commands"])), (3, 1))
        self.assertIn("transformers is left out", answer["notes"][0])

    def test_a_python_is_taken_as_it_prints_its_version(self):
        self.assertEqual(self.versions("torch", machine(python="Python 3.12.1"))[1]["target"]["python"], "3.12")

    def test_the_constraint_is_named(self):
        for names, options, code, constraint in [
            ("torch vllm", WINDOWS, 1, "system"),
            ("torch==2.8.0 torchvision==0.22.1", LINUX, 1, "packages"),
            ("torch xformers==0.0.28.post1", machine(gpu="5090"), 1, "gpu"),
            ("torch torchvision==9.9.9", LINUX, 3, "unknown"),
            ("torch flash-attn", LINUX, 3, None),
        ]:
            with self.subTest(names):
                returned, answer = self.versions(names, options)
                self.assertEqual((returned, answer["constraint"]), (code, constraint))
        self.assertIn("whygpu versions torch torchvision", self.whygpu("versions", "torch", "torchvison").stderr)


if __name__ == "__main__":
    unittest.main()
