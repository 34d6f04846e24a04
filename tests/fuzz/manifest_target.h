// The readers of requirements, project and lock files, followed to the lines of each fix.
#pragma once

#include "base/input_error.h"
#include "fuzz/report_checks.h"
#include "manifest/foresee.h"
#include "remedy/diagnose.h"
#include "rules/target.h"

namespace whygpu::fuzz {

inline void try_manifest(std::string_view bytes) {
  const FileReader read = [bytes](const std::string& path) {
    if (path == "absent.txt") {
      throw InputError(InputError::Kind::not_found, path + " is not there");
    }
    return path == "loop.txt" ? std::string(bytes) : "torch<2.5\nnumpy\n";
  };
  try {
    const Listing listing = read_listing("file", std::string(bytes), read);
    // The input's size chooses the machine, so that each is tried.
    const bool windows = bytes.size() % 2 == 0;
    Facts facts;
    facts.machine.host = {.os = seen(windows ? Os::windows : Os::linux, ""), .assumed = true};
    const Gpu gpu{.name = "a card", .capability = bytes.size() % 3 == 0 ? Version{6, 1} : Version{12, 0}};
    facts.machine.gpus = facts.machine.visible_gpus = seen(std::vector{gpu}, "");
    facts.machine.driver.cuda = seen(Version{12, 8}, "");
    whygpu::Target target = target_of(facts);
    target.python = Version{3, 11};
    foresee(listing, nullptr, {target, "assumed"}, facts);
    const Diagnosis diagnosis = diagnose(facts);
    check_reports(diagnosis, facts);
    for (const Finding& finding : diagnosis.findings) {
      expect(finding.place && finding.place->line > 0, "each finding has its line");
    }
  } catch (const InputError& error) {
    expect(contains(error.what(), "file") || contains(error.what(), ".txt") || contains(error.what(), ":"),
           "a refusal names the file");
  }
}

inline Strings manifest_seeds() {
  return {R"(# comment
--extra-index-url=https://me:secret@download.pytorch.org/whl/cu118
torch==2.4.1 \
  --hash=sha256:00
TorchAudio ; sys_platform == 'linux'
xformers>=0.0.27,<0.0.29
-c more.txt
-e .[gpu]
)",
          R"(-i https://example.org/simple
-f https://data.pyg.org/whl/torch-2.4.0+cu121.html
vllm
torch_scatter
-r loop.txt
)",
          R"(tensorflow-gpu==2.4.0
jax[cuda12]
onnxruntime
onnxruntime-gpu==1.17.0
cupy-cuda12x~=13.0
nvidia-cublas-cu11
)",
          R"(torch==2.8.0+cu126
https://example.org/flash_attn-2.7.4%2Bcu12torch2.5cxx11abiFALSE-cp311-cp311-linux_x86_64.whl
)",
          R"([project]
name = 'p'
requires-python = '>=3.10'
dependencies = ['torch==2.7.0', 'torchvision', 'p[a]']
optional-dependencies.a = ['triton']
[tool.uv]
index = [{ name = 'gpu', url = 'https://download.pytorch.org/whl/cu128' }]
[[tool.uv.sources.torch]]
index = 'gpu'
marker = "sys_platform == 'linux'"
)",
          R"([tool.poetry.dependencies]
python = '^3.9'
torch = [{ version = '^2.1', source = 's', platform = 'linux' }]
tensorflow-cpu = '~2.15'
[[tool.poetry.source]]
name = 's'
url = 'https://download.pytorch.org/whl/cpu'
)",
          R"(version = 1
[[package]]
name = 'p'
source = { virtual = '.' }
dependencies = [{ name = 'torch', marker = "os_name == 'nt'" }]
[[package]]
name = 'torch'
version = '2.5.1'
source = { registry = 'https://pypi.org/simple' }
wheels = [{ url = 'https://example.org/torch-2.5.1-cp311-cp311-win_amd64.whl' }]
)",
          R"([[package]]
name = 'torch'
version = '2.0.1'
files = [{ file = 'torch-2.0.1-cp311-cp311-manylinux1_x86_64.whl' }]
[metadata]
lock-version = '2.0'
python-versions = '^3.10'
)",
          R"(lock-version = '1.0'
[[packages]]
name = 'jaxlib'
version = '0.6.2'
marker = "'gpu' not in extras"
)"};
}

}  // namespace whygpu::fuzz
