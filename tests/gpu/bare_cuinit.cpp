// Starts the driver and does nothing else: the least that any check of a GPU can cost.

#include <dlfcn.h>

int main() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* start = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  return start != nullptr && reinterpret_cast<int (*)(unsigned)>(start)(0) == 0 ? 0 : 1;
}
