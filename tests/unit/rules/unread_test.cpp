// What could not be read makes unknown what rests on it, and nothing else.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "check_fixture.h"

namespace whygpu {
namespace {

class ClosedPath : public CheckFixture {
 protected:
  FakeVenv venv{system, "/env", "3.10"};

  ClosedPath() {
    install_gpu(system, {.name = "NVIDIA A100", .capability = {8, 0}});
    venv.add_tensorflow_2_10();
    system.add_folder("/root/bin");
  }

  void add_cuda(const std::string& folder) {
    add_cuda_libraries(system, folder, 11);
    add_cudnn(system, folder, "8.1.1");
  }

  /// As after `chmod 000`. A snapshot of that machine must say the same.
  Diagnosis check_without(const std::string& closed, const InspectRequest& request = {}) {
    GappedSystem gapped(system);
    gapped.closed = closed;
    Diagnosis diagnosis = diagnose(inspect(gapped, request));
    const Diagnosis replayed = diagnose(inspect(*open_snapshot(record_snapshot(gapped, request), "it"), request));
    EXPECT_EQ(replayed.verdict, diagnosis.verdict);
    EXPECT_EQ(causes_in_brief(replayed.findings), causes_in_brief(diagnosis.findings));
    return diagnosis;
  }

  void expect_unknown(const std::string& closed, const InspectRequest& request = {}) {
    const Diagnosis diagnosis = check_without(closed, request);
    EXPECT_EQ(diagnosis.verdict, Verdict::unknown) << closed;
    EXPECT_EQ(causes_in_brief(diagnosis.findings), "") << closed;
    EXPECT_TRUE(diagnosis.unchecked.at(0).starts_with(closed + ", which could not be read: permission denied"))
        << diagnosis.unchecked.at(0);
  }
};

TEST_F(ClosedPath, APartOfTheEnvironmentIsNamedAndNothingIsCalledMissing) {
  for (const std::string& closed : Strings{"/env/lib", "/env/pyvenv.cfg", venv.site, venv.site + "/tensorflow",
                                           venv.site + "/tensorflow/python/platform/build_info.py"}) {
    expect_unknown(closed);
    expect_unknown(closed, {.frameworks = {"tensorflow"}});
  }
  variables["VIRTUAL_ENV"] = "/env";
  expect_unknown("/env");
}

TEST_F(ClosedPath, ANamedPythonIsNotSaidToBeNone) {
  EXPECT_THAT([this] { check_without("/env/bin", {.python = "/env"}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("/env/bin could not be read: permission denied")));
}

TEST_F(ClosedPath, AnOrdinaryMachineStaysQuiet) {
  add_cuda("/libs");
  variables["PATH"] = "/root/bin:" + variables["PATH"];
  variables["LD_LIBRARY_PATH"] = "/root/lib:/libs";
  variables["PYTHONPATH"] = "/root/code";
  variables["HOME"] = system.own_process.working_folder = "/root";
  system.add_file("/sys/bus/pci/devices/0000:77:00.0/class", "0x020000\n");
  for (const bool no_probe : {false, true}) {
    const Diagnosis open = check({.no_probe = no_probe});
    for (const char* closed : {"/root", "/sys/bus/pci/devices/0000:77:00.0/class", "/etc/os-release"}) {
      const Diagnosis diagnosis = check_without(closed, {.no_probe = no_probe});
      EXPECT_EQ(diagnosis.verdict, Verdict::ok) << closed;
      EXPECT_EQ(diagnosis.unchecked, open.unchecked) << closed;
    }
  }
  EXPECT_EQ(check_without("/sys").verdict, Verdict::ok);
  EXPECT_EQ(check_without("/proc/driver").verdict, Verdict::ok);
}

TEST_F(ClosedPath, AFaultThatDoesNotRestOnItStaysCertain) {
  add_cudnn(system, add_toolkit(system, "11.2"), "8.1.1");
  variables["HOME"] = "/root";
  for (const char* closed : {"/root", "/sys"}) {
    EXPECT_EQ(causes_in_brief(check_without(closed).findings), "library-not-on-path") << closed;
  }
  venv.add_pytorch_2_11();
  EXPECT_EQ(causes_in_brief(check_without(venv.site + "/torch").findings), "library-not-on-path");
}

TEST_F(ClosedPath, AToolkitOutOfReachIsAskedForBeforeAnyInstall) {
  add_cuda("/apps/kit/lib64");
  variables["CUDA_HOME"] = "/apps/kit";
  const Diagnosis diagnosis = check_without("/apps");
  ASSERT_EQ(causes_in_brief(diagnosis.findings), "library-missing (likely)");
  EXPECT_TRUE(contains(words_of(diagnosis), "/apps could not be read: permission denied"));
  EXPECT_EQ(diagnosis.findings[0].advice.at(0).commands, Strings{"ls -ld /apps"});
  EXPECT_TRUE(diagnosis.findings[0].needs_access);
}

TEST_F(ClosedPath, AHomeOutOfReachOnlyLowersTheCertaintyOfAnAbsence) {
  variables["HOME"] = "/root";
  const Diagnosis diagnosis = check_without("/root");
  ASSERT_EQ(causes_in_brief(diagnosis.findings), "library-missing (likely)");
  EXPECT_FALSE(diagnosis.findings[0].needs_access);
}

TEST_F(ClosedPath, WhatTheProcessIsDeniedIsAFaultThatNoInstallMends) {
  const std::string folder = venv.site + "/nvidia/all/lib";
  add_cuda(folder);
  variables["LD_LIBRARY_PATH"] = folder;
  const std::pair<std::string, const char*> cases[] = {
      {folder + "/libcufft.so.10", "library-unloadable"},
      {folder + "/libcudnn.so.8.1.1", "library-unloadable"},
      {folder, "library-unloadable (likely)"},
      {std::string(kFakeDriverFolder) + "/libcuda.so.580.178.04", "driver-missing"}};
  for (const auto& [closed, causes] : cases) {
    const Diagnosis diagnosis = check_without(closed);
    ASSERT_EQ(causes_in_brief(diagnosis.findings), causes) << closed;
    ASSERT_EQ(diagnosis.findings[0].advice.size(), 1U) << closed;
    EXPECT_EQ(diagnosis.findings[0].advice[0].commands, Strings{"ls -ld " + closed});
  }
}

TEST_F(ClosedPath, ASnapshotThatNeverLookedForAFrameworkDoesNotSayThatItIsAbsent) {
  const auto snapshot = open_snapshot(record_snapshot(system, {.frameworks = {"tensorflow"}}), "it");
  const Diagnosis diagnosis = diagnose(inspect(*snapshot, {.frameworks = {"jax"}}));
  EXPECT_EQ(diagnosis.verdict, Verdict::unknown);
  EXPECT_EQ(causes_in_brief(diagnosis.findings), "");
}

TEST(KeptSnapshots, NoLostAnswerGivesAnotherCause) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(WHYGPU_TESTS_FOLDER "/snapshots")) {
    SCOPED_TRACE(entry.path().filename().string());
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    const auto snapshot = open_snapshot(text.str(), "it");
    GapSweep(*snapshot, snapshot->header().request).run();
    ++count;
  }
  EXPECT_GE(count, 3);
}

}  // namespace
}  // namespace whygpu
