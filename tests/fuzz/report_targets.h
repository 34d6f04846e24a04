// The readers of text, each followed all the way to the report.
#pragma once

#include <sstream>

#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "fuzz/manifest_target.h"
#include "fuzz/report_checks.h"
#include "inspect/inspect.h"
#include "logs/notebook.h"
#include "logs/read_log.h"
#include "logs/signatures.h"
#include "remedy/diagnose.h"
#include "repair/offer.h"
#include "report/configuration.h"
#include "report/diagnosis.h"
#include "snapshot/redaction.h"
#include "snapshot/snapshot.h"
#include "support/fake_frameworks.h"
#include "support/fake_gpu.h"
#include "support/fake_windows.h"

namespace whygpu::fuzz {

inline void try_log(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  try {
    const Facts facts = read_log(stream);
    const Diagnosis diagnosis = diagnose(facts);
    check_reports(diagnosis, facts);
    const std::string brief = brief_text(diagnosis, facts, Style());
    expect(!has_control_code(brief) && std::ranges::count(brief, '\n') <= 40, "the short text fits one screen");
  } catch (const InputError&) {
    return;
  }
  static RoutineLines routine;
  expect(std::ranges::count(routine.without_them(bytes, SignatureIndex::shared()), '\n') ==
             std::ranges::count(bytes, '\n'),
         "lines keep their numbers");
}

/// The bytes are a notebook's cells. They are read whole, and as if a block ended after each of them.
inline void try_notebook(std::string_view bytes) {
  const std::string notebook = R"({"nbformat": 4, "cells": [)" + std::string(bytes);
  try_log(notebook);
  const auto found_in_pieces_of = [&notebook](std::size_t size) {
    static Scanner scanner;
    NotebookReader reader(scanner);
    for (std::size_t at = 0; at < notebook.size(); at += size) {
      reader.feed(std::string_view(notebook).substr(at, size));
    }
    reader.finish();
    Strings found;
    std::ranges::transform(scanner.finish(), std::back_inserter(found),
                           [](const auto& one) { return one.quote.cited(); });
    return found;
  };
  expect(found_in_pieces_of(1) == found_in_pieces_of(notebook.size()), "it does not matter where a block ends");
}

inline void try_snapshot(std::string_view bytes) {
  try {
    const auto snapshot = open_snapshot(std::string(bytes), "the input");
    const SnapshotHeader& header = snapshot->header();
    const Facts facts = inspect(*snapshot, header.request);
    Diagnosis diagnosis = diagnose(facts);
    offer_repair(header.repair, header.request, facts, diagnosis);
    append(diagnosis.unchecked, snapshot->not_recorded());
    check_reports(diagnosis, facts);
    configuration_of(facts);
  } catch (const InputError&) {
    return;
  }
}

/// Each signature's example, and one of them as a notebook and in UTF-16.
inline Strings log_seeds() {
  Strings seeds;
  const SignatureIndex index;
  for (const Signature& signature : index.signatures()) {
    seeds.push_back(std::string(signature.example) + "\n");
  }
  const std::string line = "ImportError: libcudnn.so.8: cannot open shared object file";
  seeds.push_back(R"({"cells":[{"cell_type":"code","source":"import torch","outputs":[{"text":[")" + line +
                  R"("]},{"traceback":[")" + line + R"("],"data":{"text/plain":"False"}}]}],"nbformat":4})");
  seeds.emplace_back("\xFF\xFE");
  for (const char letter : line) {
    seeds.back() += {letter, '\0'};
  }
  return seeds;
}

inline std::string snapshot_of(System& machine, const InspectRequest& request = {}) {
  const auto recorder = start_recording(machine);
  inspect(*recorder, request);
  return recorder->write({.written_by = "0.1.0", .request = request}).text;
}

/// Made-up machines: TensorFlow beside a toolkit, each other framework with its wheels, and a program on Windows.
inline Strings notebook_seeds() {
  return {R"({"cell_type": "markdown", "source": ["I have CUDA 12.1.\n", "\u00e9\ud83d\ude00"]}]} and more)",
          R"x({"cell_type": "code", "outputs": [{"data": {"image/png": "AAAA", "text/plain": ["False"]}}],
              "source": "torch.cuda.is_available()"}]})x",
          R"x({"cell_type": "code", "source": [], "metadata": {"a": [[{}]]}, "outputs": [{"text": "Epoch 1\r\n"},
              {"traceback": ["\u001b[0;31m----> 2 go(\"x\")", "ImportError: libcudnn.so.8: file too short"]}]}]
})x"};
}

inline Strings snapshot_seeds() {
  Strings seeds;
  for (const auto add :
       {&FakeVenv::add_pytorch_2_11, &FakeVenv::add_jax, &FakeVenv::add_cupy_14, &FakeVenv::add_onnxruntime_gpu}) {
    FakeSystem system;
    install_gpu(system);
    FakeVenv venv(system);
    venv.add_cuda_13_wheels();
    (venv.*add)();
    seeds.push_back(snapshot_of(system));
  }
  // The smallest runs fastest.
  FakeSystem bare;
  install_gpu(bare);
  seeds.push_back(snapshot_of(bare));

  FakeSystem beside_toolkit;
  install_gpu(beside_toolkit);
  FakeVenv(beside_toolkit, "/env", "3.10").add_tensorflow_2_10();
  add_toolkit(beside_toolkit, "11.8");
  seeds.push_back(snapshot_of(beside_toolkit));

  FakeSystem windows;
  install_windows(windows);
  install_windows_gpu(windows, {.driver = "528.24", .cuda = {12, 0}});
  windows.add_binary(R"(C:\app\app.exe)", {.kind = Binary::Kind::program, .needed = {"cudart64_12.dll"}});
  seeds.push_back(snapshot_of(windows, {.program = R"(C:\app\app.exe)"}));
  return seeds;
}

inline constexpr Target kReportTargets[] = {{"log", try_log, log_seeds},
                                            {"notebook", try_notebook, notebook_seeds},
                                            {"snapshot", try_snapshot, snapshot_seeds},
                                            {"requirements", try_manifest, manifest_seeds}};

}  // namespace whygpu::fuzz
