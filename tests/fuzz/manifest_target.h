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
  return {
      "# comment\n--extra-index-url=https://me:secret@download.pytorch.org/whl/cu118\ntorch==2.4.1 \\\n  "
      "--hash=sha256:00\n"
      "TorchAudio ; sys_platform == 'linux'\nxformers>=0.0.27,<0.0.29\n-c more.txt\n-e .[gpu]\n",
      "-i https://example.org/simple\n-f https://data.pyg.org/whl/torch-2.4.0+cu121.html\nvllm\ntorch_scatter\n-r "
      "loop.txt\n",
      "tensorflow-gpu==2.4.0\njax[cuda12]\nonnxruntime\nonnxruntime-gpu==1.17.0\ncupy-cuda12x~=13.0\nnvidia-cublas-"
      "cu11\n",
      "torch==2.8.0+cu126\nhttps://example.org/"
      "flash_attn-2.7.4%2Bcu12torch2.5cxx11abiFALSE-cp311-cp311-linux_x86_64.whl\n",
      "[project]\nname = 'p'\nrequires-python = '>=3.10'\ndependencies = ['torch==2.7.0', 'torchvision', 'p[a]']\n"
      "optional-dependencies.a = ['triton']\n[tool.uv]\nindex = [{ name = 'gpu', url = "
      "'https://download.pytorch.org/whl/cu128' }]\n"
      "[[tool.uv.sources.torch]]\nindex = 'gpu'\nmarker = \"sys_platform == 'linux'\"\n",
      "[tool.poetry.dependencies]\npython = '^3.9'\ntorch = [{ version = '^2.1', source = 's', platform = 'linux' }]\n"
      "tensorflow-cpu = '~2.15'\n[[tool.poetry.source]]\nname = 's'\nurl = 'https://download.pytorch.org/whl/cpu'\n",
      "version = 1\n[[package]]\nname = 'p'\nsource = { virtual = '.' }\ndependencies = [{ name = 'torch', marker = "
      "\"os_name == 'nt'\" }]\n"
      "[[package]]\nname = 'torch'\nversion = '2.5.1'\nsource = { registry = 'https://pypi.org/simple' }\n"
      "wheels = [{ url = 'https://example.org/torch-2.5.1-cp311-cp311-win_amd64.whl' }]\n",
      "[[package]]\nname = 'torch'\nversion = '2.0.1'\nfiles = [{ file = "
      "'torch-2.0.1-cp311-cp311-manylinux1_x86_64.whl' }]\n"
      "[metadata]\nlock-version = '2.0'\npython-versions = '^3.10'\n",
      "lock-version = '1.0'\n[[packages]]\nname = 'jaxlib'\nversion = '0.6.2'\nmarker = \"'gpu' not in extras\"\n"};
}

}  // namespace whygpu::fuzz
