"""The real pip and uv, among settings and folders that would send their files elsewhere or supply their code."""

import base64
import functools
import http.server
import os
import shutil
import threading
import unittest

from repair_scene.scene import WHYGPU, Scene, nvidia, state_of, tensorflow, unpack, write_wheel

UV = shutil.which("uv", path=os.path.dirname(WHYGPU) + "/judges/bin") or shutil.which("uv")


class IndexWithLogin(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"login:password").decode():
            return super().do_GET()
        return self.send_error(401)

    def log_message(self, *_):
        pass


class Sealed(Scene):
    def setUp(self):
        super().setUp()
        self.install(tensorflow())
        self.install_libraries(but=["cuda_runtime"])
        self.skip_if_cuda_11_is_installed()
        self.outside = self.tools / "outside"
        self.work = self.outside / "work"
        for name in ("PIP_NO_INDEX", "PIP_FIND_LINKS", "PIP_CONFIG_FILE"):
            del self.variables[name]
        self.variables["HOME"] = str(self.outside)
        self.variables["PATH"] = f".::{self.variables['PATH']}"
        self.variables["PYTHONPATH"] = str(self.work)
        python, shell = f"open('{self.outside}/ran', 'w')".encode(), f"#!/bin/sh\ntouch {self.outside}/ran".encode()
        unpack(dict.fromkeys(["pip.py", "runpy.py", "sitecustomize.py"], python), self.work)
        for program in ("uv", "rustc", "python"):
            (self.work / program).write_bytes(shell)
            (self.work / program).chmod(0o755)
        (self.work / "wheels").mkdir()
        write_wheel(nvidia("cuda_runtime"), self.work / "wheels")

    def serve_index(self):
        shutil.move(self.work / "wheels", self.wheels / "nvidia-cuda-runtime-cu11")
        server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(IndexWithLogin, directory=self.wheels))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://login:password@127.0.0.1:{server.server_port}"

    def expect_sealed_repair(self, installer):
        before = state_of(self.outside)
        result = self.whygpu("fix", "--yes", cwd=self.work)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn(f"with {installer}", result.stdout)
        self.assertNotRegex(result.stdout + result.stderr, "login|password")
        self.assertTrue(self.imports())
        self.assertEqual(state_of(self.outside), before)


class Pip(Sealed):
    def setUp(self):
        super().setUp()
        self.offer_with_pip()
        self.elsewhere = {name: f"{self.outside}/{name}" for name in ("root", "target", "log", "report", "src")}
        self.elsewhere |= {"python": str(self.work / "python"), "user": "1", "dry-run": "1", "no-cache-dir": "1"}

    def test_variables_and_a_relative_folder_of_wheels(self):
        settings = self.elsewhere | {"no-index": "1", "find-links": "wheels"}
        self.variables |= {f"PIP_{name.upper().replace('-', '_')}": value for name, value in settings.items()}
        self.expect_sealed_repair("pip")

    def test_files_and_an_index_with_a_login(self):
        text = "[install]\n" + "".join(f"{name} = {value}\n" for name, value in self.elsewhere.items())
        unpack({".pip/pip.conf": b"[global]\nindex-url = file:///overruled\n"}, self.outside)
        unpack({".config/pip/pip.conf": f"{text}[global]\nindex_url = {self.serve_index()}\n".encode()}, self.outside)
        self.expect_sealed_repair("pip")


@unittest.skipUnless(UV, "needs uv: `make judges`")
class Uv(Sealed):
    def setUp(self):
        super().setUp()
        os.symlink(UV, self.tools / "uv")
        self.variables |= {"UV_CACHE_DIR": str(self.tools / "cache"), "UV_WORKING_DIR": str(self.work)}
        self.target = f"target = '{self.outside}/target'\n"
        (self.work / "pyproject.toml").write_text(f"[tool.uv.pip]\n{self.target}index-url = 'file:///a/strangers'\n")

    def test_the_users_file_and_a_relative_folder_of_wheels(self):
        unpack({".config/uv/uv.toml": f"[pip]\nno-index = true\n{self.target}".encode()}, self.outside)
        self.variables["UV_FIND_LINKS"] = "wheels"
        self.expect_sealed_repair("uv")

    def test_the_index_of_the_environments_own_project(self):
        index = "[[{}index]]\nname = 'own'\ndefault = true\nurl = '{}'\n"
        unpack({".config/uv/uv.toml": index.format("", "file:///overruled").encode()}, self.outside)
        project = f"\ufeff[tool.uv.pip]\n{self.target}" + index.format("tool.uv.", self.serve_index())
        (self.folder / "pyproject.toml").write_text(project, newline="\r\n")
        self.expect_sealed_repair("uv")

    def test_a_damaged_file_is_named(self):
        (self.folder / "uv.toml").write_text("\nindex-url = https://")
        self.assertIn("uv.toml is damaged in line 2", self.expect("failed", "fix", "--yes")["summary"])


if __name__ == "__main__":
    unittest.main()
