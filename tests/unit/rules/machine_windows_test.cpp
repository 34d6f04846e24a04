// From a made-up Windows machine to its findings.

#include "support/fake_windows.h"
#include "unit/rules/machine_checks.h"

namespace whygpu {
namespace {

class WindowsMachine : public testing::Test {
 protected:
  WindowsMachine() {
    install_windows(system);
    install_windows_gpu(system, {"NVIDIA GeForce RTX 2060", {7, 5}, "1F15", 1, "528.24", {12, 0}});
    system.own_process.executable = R"(C:\Python\python.exe)";
    system.add_binary(system.own_process.executable, {.kind = Binary::Kind::program});
  }

  void expect(const std::string& causes, const Strings& says = {}) {
    expect_with_and_without_probe(system, causes, says);
    for (const Finding& finding : diagnose(inspect_fake_machine(system)).findings) {
      for (const Advice& fix : finding.advice) {
        const std::string text = fix.summary + join(fix.commands, " ");
        EXPECT_FALSE(contains(text, "sudo") || contains(text, "export ") || contains(text, "bashrc")) << text;
      }
    }
  }
  DisplayAdapter& card() { return system.adapters.back(); }
  void remove_library() { system.remove(R"(C:\Windows\System32\nvcuda.dll)"); }

  FakeSystem system;
};

TEST_F(WindowsMachine, Healthy) {
  system.adapters.push_back(
      {.name = "NVIDIA GeForce GTX 960", .hardware_id = R"(PCI\VEN_10DE&DEV_1401)", .present = false});
  expect("");
  for (const bool no_probe : {false, true}) {
    const Machine machine = inspect_fake_machine(system, {.no_probe = no_probe}).machine;
    EXPECT_TRUE(is(machine.driver.version, Version{528, 24}) && is(machine.driver.cuda, Version{12, 0}));
    EXPECT_EQ(machine.gpus->value.size(), 1U);
    EXPECT_EQ(machine.usable_gpus().at(0).capability, (Version{7, 5}));
    EXPECT_TRUE(has(machine.host.cpu->value.features, "avx"));
  }
}

TEST_F(WindowsMachine, ProblemCodes) {
  card().problem = 22;
  expect("device-disabled", {"devmgmt.msc"});
  card().problem = 43;
  expect("driver-fault", {"code 43", "restart Windows", "nvidia.com/drivers"});
  card().problem = 14;
  expect("driver-not-loaded", {"restart Windows"});
  card().problem = 0;
  card().present = false;
  expect("device-disabled (likely)", {"Eco"});
}

TEST_F(WindowsMachine, MissingDriver) {
  remove_library();
  expect("driver-missing", {"nvcuda.dll", "nvidia.com/drivers"});
  card().name = "Microsoft Basic Display Adapter";
  card().driver_provider = "Microsoft";
  card().driver_version = "10.0.19041.868";
  expect("driver-missing", {"Turing", "basic display adapter"});
  card().problem = 28;
  expect("driver-missing", {"nvidia.com/drivers"});
}

TEST_F(WindowsMachine, StrayCopyMattersOnlyWhereItWins) {
  add_to_path(system, R"(C:\dlls)");
  system.add_binary(R"(C:\dlls\nvcuda.dll)", {.file_version = "24.21.13.9924"});
  expect("");
  system.add_binary(R"(C:\Python\nvcuda.dll)", {.file_version = "31.0.15.2824"});
  expect_machine_findings(inspect_fake_machine(system, {.no_probe = true}), "");
  system.add_binary(R"(C:\Python\nvcuda.dll)", {.file_version = "24.21.13.9924"});
  expect("driver-shadowed", {"399.24", R"(C:\Python\nvcuda.dll)", "ren "});
}

TEST_F(WindowsMachine, DownloadedDllIsNoGpu) {
  remove_library();
  system.adapters.pop_back();
  expect("no-gpu (note)", {"only Intel"});
  system.add_binary(R"(C:\Python\nvcuda.dll)", {.file_version = "24.21.13.9924"});
  expect("no-gpu (note)", {"cannot stand in for a GPU"});
}

TEST_F(WindowsMachine, HidingVariableInAnyCaseAndEitherShell) {
  system.own_process.variables["Cuda_Visible_Devices"] = "1";
  expect("device-hidden", {"set ", "CUDA_VISIBLE_DEVICES="});
  system.own_process.from_powershell = true;
  expect("device-hidden", {"$env:CUDA_VISIBLE_DEVICES"});
}

TEST_F(WindowsMachine, CrashAndUnknownError) {
  for (const Probe& probe :
       {Probe{.outcome = Probe::Outcome::crashed, .detail = "crashed"}, Probe{.init_error = 999}}) {
    system.on_probe = [probe](const ProbeRequest&) { return probe; };
    expect_machine_findings(inspect_fake_machine(system), "driver-fault", {"restart Windows"});
  }
}

}  // namespace
}  // namespace whygpu
