#include "check_fixture.h"
#include "support/fake_windows.h"

namespace whygpu {
namespace {

class Snapshots : public CheckFixture {};

TEST_F(Snapshots, AGpuChosenByTheStartOfItsUuidIsStillFound) {
  install_gpu(system, {.count = 2});
  const std::string uuid = inspect(system, {}).machine.gpus->value[1].uuid;
  variables["CUDA_VISIBLE_DEVICES"] = uuid.substr(0, 12);
  expect_check("", {}, {.no_probe = true});
  EXPECT_FALSE(contains(record_snapshot(system, {}), uuid));
  variables["CUDA_VISIBLE_DEVICES"] = "GPU-ffff";
  expect_check("device-hidden", {}, {.no_probe = true});
}

TEST_F(Snapshots, TheRegistryGivesOnlyWhatPathIsMadeOf) {
  install_windows(system);
  system.registry[R"(HKCU\Environment)"] = {
      {"Path", R"(%TOOLS%\bin)"}, {"TOOLS", R"(%DISK%\kit)"}, {"DISK", "D:"}, {"API_KEY", "planted-token"}};
  const std::string text = record_snapshot(system, {});
  EXPECT_FALSE(contains(text, "planted-token"));
  const auto snapshot = open_snapshot(text, "it");
  EXPECT_EQ(inspect(*snapshot, {}).saved_path->value.back().folder, R"(D:\kit\bin)");
  EXPECT_EQ(snapshot->not_recorded(), Strings());
}

TEST_F(Snapshots, ANameIsReplacedInAVariableThatPathBringsIn) {
  install_windows(system);
  system.own_process.variables["USERNAME"] = "zelda";
  system.registry[R"(HKCU\Environment)"] = {{"Path", R"(%ZELDA_KIT%\bin)"}, {"Zelda_Kit", R"(D:\kit)"}};
  const std::string text = record_snapshot(system, {});
  EXPECT_FALSE(contains(lower(text), "zelda"));
  EXPECT_EQ(inspect(*open_snapshot(text, "it"), {}).saved_path->value.back().folder, R"(D:\kit\bin)");
}

TEST_F(Snapshots, WhatWasDeniedStaysUnknownAndWhatWasNotAskedIsNamed) {
  install_gpu(system);
  system.file("/proc/driver/nvidia/version").readable = false;
  const auto snapshot = open_snapshot(record_snapshot(system, {}), "it");
  EXPECT_TRUE(inspect(*snapshot, {}).machine.has_gpu());
  EXPECT_EQ(snapshot->field("/proc/driver/nvidia/version", {"module version"}).gap(), Gap::denied);
  EXPECT_EQ(snapshot->not_recorded(), Strings());
  EXPECT_TRUE(snapshot->status("/etc/shadow").unknown());
  EXPECT_EQ(snapshot->not_recorded(), Strings{"/etc/shadow (status)"});
}

}  // namespace
}  // namespace whygpu
