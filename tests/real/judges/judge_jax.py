import contextlib

from steps import as_far_as_the_stand_in_goes, finish, load_cudnn_parts, mapped_files, require, step


def excuse_cupti():
    """CUPTI tells its version only with a real driver. It must still load."""
    from jax_cuda13_plugin import _versions

    ask = _versions.cupti_get_version

    def version():
        try:
            return ask()
        except Exception:
            if not any("/libcupti.so" in file for file in mapped_files()):
                raise
            return _versions.cupti_build_version()

    _versions.cupti_get_version = version


with step("import"):
    import jax

    print(jax.__version__)

with contextlib.suppress(ImportError):
    excuse_cupti()

# JAX has accepted every library and counted the devices by the time that it fails to set up device 0.
# Release 0.11.2 does not name the device.
with step("list GPUs"), as_far_as_the_stand_in_goes(r"platform CUDA(: Device 0| \(you may need)"):
    print(jax.devices())
    require(jax.default_backend() == "gpu")

load_cudnn_parts()
finish()
