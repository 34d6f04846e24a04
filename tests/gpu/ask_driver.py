"""Prints what the driver itself says of the visible GPUs, as JSON, without any code of whygpu's."""

import ctypes
import json

COMPUTE_MODE, MAJOR, MINOR = 20, 75, 76


def describe(driver, ordinal):
    device, memory, name = ctypes.c_int(), ctypes.c_size_t(), ctypes.create_string_buffer(256)
    driver.cuDeviceGet(ctypes.byref(device), ordinal)
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)

    def attribute(number):
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), number, device)
        return value.value

    return {
        "name": name.value.decode(),
        "capability": f"{attribute(MAJOR)}.{attribute(MINOR)}",
        "mebibytes": memory.value >> 20,
        "exclusive": attribute(COMPUTE_MODE) != 0,
    }


def main():
    driver, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(count))
    gpus = [describe(driver, ordinal) for ordinal in range(count.value)]
    # The stand-in driver has no memory to give.
    print(json.dumps({"gpus": gpus, "computes": hasattr(driver, "cuMemAlloc_v2")}))


if __name__ == "__main__":
    main()
