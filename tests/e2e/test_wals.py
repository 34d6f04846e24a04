"""The recommender example, on generated ratings of rank 3."""

import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
WALS = Path(os.environ["WHYGPU"]).parent / "examples/wals"
CXX = os.environ.get("CXX", "c++")
TOOLKIT_HEADERS = Path("/usr/local/cuda/include")

# Turns a type of NVIDIA's into the one that the example uses for it.
PLAIN_TYPES = """
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include "cuda_calls.h"
template <class T> struct Plain { using Type = T; };
template <class T> requires (std::is_enum_v<T> && sizeof(T) == sizeof(int)) struct Plain<T> { using Type = int; };
template <> struct Plain<cublasHandle_t> { using Type = void*; };
template <> struct Plain<cublasHandle_t*> { using Type = void**; };
template <class R, class... A> struct Plain<R(A...)> {
  using Type = typename Plain<R>::Type (*)(typename Plain<A>::Type...);
};
static_assert(kToDevice == cudaMemcpyHostToDevice && kToHost == cudaMemcpyDeviceToHost);
static_assert(kOnDevice == cudaMemcpyDeviceToDevice && kAsIs == CUBLAS_OP_N && kTranspose == CUBLAS_OP_T);
"""


def low_rank_ratings():
    chance = random.Random(1)
    users, items = ([[chance.uniform(0.5, 1.3) for _ in range(3)] for _ in range(count)] for count in (90, 60))
    return [
        (user + 1, 10 * item + 7, round(sum(a * b for a, b in zip(x, y, strict=True)), 3))
        for user, x in enumerate(users)
        for item, y in enumerate(items)
        if chance.random() < 0.6
    ]


class Wals(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.rows = [f"{user}\t{item}\t{rating}\t881250949" for user, item, rating in low_rank_ratings()]
        cls.clean = "\n".join(cls.rows) + "\n"

    def wals(self, text, *words, **variables):
        (self.folder / "ratings").write_bytes(text.encode())
        command = [WALS, self.folder / "ratings", *words]
        return subprocess.run(command, env=variables or None, capture_output=True, text=True, timeout=60)

    def errors(self, done):
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return [float(re.search(rf"^{part} RMSE = (.+)$", done.stdout, re.M)[1]) for part in ("train", "test")]

    def assert_agree(self, one, other):
        for first, second in zip(self.errors(one), self.errors(other), strict=True):
            self.assertAlmostEqual(first, second, delta=0.001)

    def test_it_recovers_ratings_of_low_rank(self):
        exact = ["--device", "cpu", "--weight", "0", "--regularisation", "0.001", "--sweeps", "60"]
        self.assertLess(self.errors(self.wals(self.clean, *exact, "--factors", "3"))[1], 0.01)
        self.assertGreater(self.errors(self.wals(self.clean, *exact, "--factors", "1"))[1], 0.05)

    def test_every_spelling_of_the_file_gives_one_result(self):
        csv = "userId,movieId,rating,timestamp\n" + self.clean.replace("\t", ",")
        expected = self.errors(self.wals(self.clean, "--device", "cpu"))
        for text in (
            csv,
            "\ufeff" + csv.replace("\n", " \r\n") + "\r\n",
            csv.upper().replace(",", ";").replace("\n", ";\n"),
            csv.replace("\n", "\r"),
            self.clean.strip(),
        ):
            self.assertEqual(self.errors(self.wals(text, "--device", "cpu")), expected)

    def test_a_bad_row_is_reported_by_line(self):
        for row in ("1\t2", "1\tx\t3", "1\t2\tnan", "1\t2\t3,5\t0", "1,2,3,5,0", "1.5\t2\t3", self.rows[0]):
            with self.subTest(row):
                done = self.wals("\n".join([*self.rows[:4], row, *self.rows[4:]]))
                self.assertEqual(done.returncode, 1)
                self.assertIn("ratings, line 5: ", done.stderr)

    def test_columns_are_read_by_their_headers(self):
        expected = self.errors(self.wals(self.clean, "--device", "cpu"))
        for header, row in [
            ("userId,timestamp,rating,movieId", "{user},{line},{rating},{item}"),
            ("Rating;Item ID;user_age;user_id", "{rating};{item};30;{user}"),
            (",movie,title,user,rating", '{line},{item},"Matrix, The",{user},{rating}'),
            ("note\tuser\titem\trating", "\t{user}\t{item}\t{rating}"),
        ]:
            rows = [
                row.format(line=line, user=user, item=item, rating=rating)
                for line, (user, item, rating) in enumerate(low_rank_ratings())
            ]
            self.assertEqual(self.errors(self.wals("\n".join([header, *rows]), "--device", "cpu")), expected, header)

    def test_it_says_which_columns_it_lacks(self):
        for header, fault in [
            ("userId,timestamp,rating", "no movieId column"),
            ("movieId,title,genres", "no userId column, and no rating column"),
            ("user,item,movie,rating", "more than one movieId column"),
        ]:
            done = self.wals(f"{header}\n{self.clean}")
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"line 1: the header has {fault}\n", done.stderr)

    def test_bad_usage_is_explained(self):
        for text, words, expected in [
            ("", [], "fewer than 10 ratings"),
            (self.clean, ["--factors", "many"], '"--factors many"'),
            (self.clean, ["--regularisation", "0"], "above 0"),
        ]:
            done = self.wals(text, *words)
            self.assertEqual(done.returncode, 1)
            self.assertIn(expected, done.stderr)

    def test_it_says_why_it_is_on_the_cpu(self):
        self.assertRegex(self.wals(self.clean, CUDA_VISIBLE_DEVICES="-1").stdout, r"^device: CPU: .+\nwhy: .+\ntrain ")
        self.assertEqual(self.wals(self.clean, "--device", "gpu", CUDA_VISIBLE_DEVICES="-1").returncode, 1)

    def test_the_gpu_path_agrees_with_the_cpu_on_stand_ins(self):
        for source, name in (("libcuda.cpp", "libcuda.so.1"), ("cuda_on_cpu.cpp", "libcudart.so.12")):
            command = [CXX, "-std=c++20", "-shared", "-fPIC", REPOSITORY / "tests/stand_in" / source]
            subprocess.run([*command, "-o", self.folder / name], check=True)
        (self.folder / "libcublas.so.12").symlink_to("libcudart.so.12")
        (self.folder / "libcuda.conf").write_text("cuda_version=12040")
        on_cpu = self.wals(self.clean, "--device", "cpu")
        on_gpu = self.wals(self.clean, "--device", "gpu", LD_LIBRARY_PATH=self.folder)
        self.assertRegex(on_gpu.stdout, r"^device: GPU 0: NVIDIA H100")
        self.assert_agree(on_gpu, on_cpu)
        full = self.wals(self.clean, LD_LIBRARY_PATH=self.folder, STAND_IN_FULL="1")
        self.assertRegex(full.stdout, r"\ndevice: CPU: .*\nwhy: on the GPU, cudaMalloc failed with status 2\n")
        self.assert_agree(full, on_cpu)

    def test_a_real_gpu_agrees_with_the_cpu(self):
        chosen = self.wals(self.clean)
        if not chosen.stdout.startswith("device: GPU"):
            self.skipTest("needs a GPU")
        self.assert_agree(self.wals(self.clean, "--device", "gpu"), self.wals(self.clean, "--device", "cpu"))

    @unittest.skipUnless((TOOLKIT_HEADERS / "cublas_v2.h").exists(), "needs a CUDA toolkit")
    def test_the_declared_functions_are_those_of_nvidias_headers(self):
        header = REPOSITORY / "examples/wals/cuda_calls.h"
        calls = re.findall(r'(\w+)\{\s*cuda,\s*\w+,\s*"(\w+)"\}', header.read_text())
        self.assertEqual(len(calls), 10)
        check = "static_assert(std::is_same_v<decltype(CudaCalls::{})::Pointer, Plain<decltype({})>::Type>);\n"
        source = PLAIN_TYPES + "".join(check.format(*call) for call in calls)
        folders = [f"-I{folder}" for folder in (header.parent, REPOSITORY / "include", TOOLKIT_HEADERS)]
        subprocess.run([CXX, "-std=c++20", "-fsyntax-only", *folders, "-xc++", "-"], input=source.encode(), check=True)


if __name__ == "__main__":
    unittest.main()
