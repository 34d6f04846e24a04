#include "check_fixture.h"
#include "support/gap_sweep.h"

namespace whygpu {
namespace {

class LocalModules : public CheckFixture {
 protected:
  FakeVenv venv{system};

  LocalModules() {
    install_gpu(system);
    venv.add_cuda_13_wheels();
    venv.add_pytorch_2_11();
  }

  Process& start(Strings arguments) {
    Process& process = system.other_processes[7] = system.own_process;
    arguments.insert(arguments.begin(), "/env/bin/python");
    process.pid = 7;
    process.executable = "/usr/bin/python3.12";
    process.arguments = std::move(arguments);
    return process;
  }

  void expect_of_process(const Strings& arguments, const std::string& causes) {
    SCOPED_TRACE(join(arguments, " "));
    start(arguments);
    EXPECT_EQ(causes_in_brief(check({.pid = 7}).findings), causes);
  }
};

TEST_F(LocalModules, OnlyWhatPythonCanImportCounts) {
  system.add_file("/home/user/torch/notes.txt");
  system.add_file("/home/user/torch.old.py");
  system.add_file("/home/user/torch_test.py");
  expect_check("");
  system.add_file("/home/user/torch.py");
  expect_check("module-shadowed (likely)", {"/home/user/torch.py is imported in place", "give torch.py another name"});
  system.add_file("/home/user/torch/__init__.py");
  expect_check("module-shadowed (likely)", {"give torch another name"});
}

TEST_F(LocalModules, TheWayPythonIsStartedDecidesTheFolder) {
  system.add_file("/home/user/torch.py");
  system.add_file("/app/torch.py");
  system.add_link("/clean/link.py", "/app/train.py");
  expect_of_process({"-m", "ipykernel_launcher"}, "module-shadowed (likely)");
  expect_of_process({"-W", "ignore", "/app/train.py"}, "module-shadowed");
  expect_of_process({"/clean/link.py"}, "module-shadowed");
  expect_of_process({"/clean/train.py"}, "");
  expect_of_process({"-I", "/app/train.py"}, "");
  expect_of_process({"-Pm", "train"}, "");
  expect_check("", {}, {.command = {"python", "/clean/train.py"}});
  variables["PYTHONSAFEPATH"] = "1";
  expect_check("");
  variables["PYTHONPATH"] = "/app";
  expect_check("module-shadowed");
}

TEST_F(LocalModules, ASnapshotHoldsTheScriptsFolderButNotItsName) {
  system.add_file("/plans/merger.py");
  start({"/plans/merger.py"});
  const std::string snapshot = record_snapshot(system, {.pid = 7});
  EXPECT_TRUE(contains(snapshot, "plans"));
  EXPECT_FALSE(contains(snapshot, "merger"));
}

TEST_F(LocalModules, AProcessThatHasImportedTheFrameworkKeepsIt) {
  system.add_file("/home/user/torch.py");
  start({}).modules = {venv.site + "/torch/lib/libtorch_cuda.so"};
  expect_check("", {}, {.pid = 7});
}

TEST_F(LocalModules, AWholeCopyIsJudgedForTheProcessThatGetsIt) {
  system.add_file("/home/user/torch/__init__.py");
  system.add_file("/home/user/torch/version.py", "__version__ = '2.4.1+cpu'\ncuda = None\n");
  expect_check("module-shadowed (likely warning)");
  start({"train.py"});
  expect_check("package-conflict", {"/home/user/torch (2.4.1+cpu"}, {.pid = 7});
}

TEST_F(LocalModules, AFolderThatOnlyTheProcessMayListLeavesTheVerdictOpen) {
  system.add_file("/app/torch.py");
  start({"/app/train.py"});
  GappedSystem gapped(system);
  gapped.lost = {"/app", "list module torch"};
  EXPECT_EQ(diagnose(inspect(gapped, {.pid = 7})).verdict, Verdict::unknown);
}

TEST_F(LocalModules, TheInstalledCopyDoesNotHideItself) {
  system.own_process.working_folder = venv.site;
  expect_check("");
}

}  // namespace
}  // namespace whygpu
