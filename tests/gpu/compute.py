"""The judge on a real GPU: exits 0 if the framework that its argument names gets right results there."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "real/judges"))
from steps import finish, require, step  # noqa: E402

# Sums of ones are exact in every number format.
PRODUCT = 64 * 64 * 64
CONVOLUTION = 4 * 14 * 14 * 3 * 3 * 3


def near(value, expected):
    return abs(float(value) - expected) < 0.01 * expected


def pytorch():
    with step("import"):
        import torch
    with step("start CUDA"):
        square = torch.ones(64, 64, device="cuda")
    with step("matrix product"):
        require(near((square @ square).sum(), PRODUCT))
    with step("convolution"):
        image, kernel = square.new_ones(1, 3, 16, 16), square.new_ones(4, 3, 3, 3)
        require(near(torch.nn.functional.conv2d(image, kernel).sum(), CONVOLUTION))
    with step("SVD", feature=True):
        require(near(torch.linalg.svd(square[:16, :16])[1][0], 16))


def jax():
    with step("import"):
        import jax
    with step("list GPUs"):
        require(jax.default_backend() == "gpu")
    with step("matrix product"):
        square = jax.numpy.ones((64, 64))
        require(near((square @ square).sum(), PRODUCT))
    with step("convolution"):
        image, kernel = jax.numpy.ones((1, 3, 16, 16)), jax.numpy.ones((4, 3, 3, 3))
        require(near(jax.lax.conv(image, kernel, (1, 1), "VALID").sum(), CONVOLUTION))


def cupy():
    with step("import"):
        import cupy
    with step("start CUDA"):
        square = cupy.ones((64, 64), "float32")
    with step("matrix product"):
        require(near((square @ square).sum(), PRODUCT))
    with step("FFT", feature=True):
        require(near(cupy.fft.fft(square[0]).real.max(), 64))


if __name__ == "__main__":
    {"pytorch": pytorch, "jax": jax, "cupy": cupy}[sys.argv[1]]()
    finish()
