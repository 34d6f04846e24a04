// What tests/e2e/test_python_paths.py cannot compare with an interpreter at hand.
#include "inspect/inspect.h"
#include "inspect/python_packages.h"
#include "python_machines.h"

namespace whygpu {
namespace {

using LinuxPython = PythonMachine;

TEST_F(LinuxPython, IsAbsentFromAMachineWithoutOne) { EXPECT_FALSE(find_python(system, process, "")); }

TEST_F(LinuxPython, OnDebianUsesDistPackages) {
  install("/usr");
  system.add_file("/usr/lib/python3.11/site.py", R"(os.path.join(prefix, "lib", "python3", "dist-packages"))");
  system.add_file("/usr/lib/python3.11/EXTERNALLY-MANAGED");
  system.add_folder("/usr/lib/python3/dist-packages");
  EXPECT_EQ(folders(), Strings{"/usr/lib/python3/dist-packages"});
  EXPECT_EQ(judged().site_packages, "/usr/local/lib/python3.11/dist-packages");
  EXPECT_TRUE(judged().externally_managed);
  make_venv("/env");
  EXPECT_FALSE(judged("/env").externally_managed);
}

TEST_F(LinuxPython, OnFedoraUsesLib64AndUsrLocal) {
  const std::string compiled = install("/usr", "3.11", "lib64");
  system.add_file("/usr/lib64/python3.11/site.py", "if ENABLE_USER_SITE and 'RPM_BUILD_ROOT' not in os.environ:");
  system.add_folder("/usr/lib/python3.11/site-packages");
  system.add_folder("/usr/local/lib64/python3.11/site-packages");
  EXPECT_EQ(folders(),
            (Strings{"/usr/local/lib64/python3.11/site-packages", compiled, "/usr/lib/python3.11/site-packages"}));

  system.add_folder(make_venv("/env") + "/torch-2.5.1.dist-info");
  system.add_link("/env/lib64", "lib");
  EXPECT_EQ(folders("/env").size(), 2U);
  EXPECT_EQ(judged("/env").packages.size(), 1U);
}

TEST_F(LinuxPython, KnowsItsKindAndInstaller) {
  install("/usr");
  make_venv("/uv", "uv = 0.5.1");
  install("/conda");
  system.add_file("/conda/conda-meta/python-3.11.9-h955ad1f_0.json");
  system.add_file("/conda/conda-meta/cuda-cudart-12.4.127-0.json");
  EXPECT_EQ(judged().kind, Python::Kind::system);
  EXPECT_EQ(judged("/uv").installer, Python::Installer::uv);
  EXPECT_FALSE(judged("/uv").has_pip);
  const Python conda = judged("/conda");
  EXPECT_EQ(conda.kind, Python::Kind::conda);
  EXPECT_EQ(version_of(conda), "3.11.9");
  EXPECT_EQ(conda.conda_packages.at(0).name + " " + conda.conda_packages.at(0).version, "cuda-cudart 12.4.127");
}

TEST_F(LinuxPython, InAVenvFollowsABaseThatWasUpgraded) {
  install("/usr", "3.13");
  make_venv("/env", "version = 3.11.4\ninclude-system-site-packages = false");
  system.add_link("/env/bin/python", "/usr/bin/python");
  EXPECT_EQ(version_of(judged("/env")), "3.13");
  EXPECT_EQ(folders("/env"), Strings());
}

TEST_F(LinuxPython, IsFreeThreadedEvenUnderThePlainName) {
  const std::string site = install("/conda", "3.13t");
  system.add_binary("/conda/bin/python3.13");
  system.add_link("/conda/bin/python", "python3.13");
  EXPECT_TRUE(judged("/conda").free_threaded);
  EXPECT_EQ(folders("/conda"), Strings{site});
}

TEST_F(LinuxPython, ReadsSettingsSavedOnWindows) {
  install("/usr");
  const std::string site = make_venv("/env");
  system.add_file("/env/pyvenv.cfg", "\xEF\xBB\xBFHome = /usr/bin \r\ninclude-system-site-packages = False\r\n");
  EXPECT_EQ(folders("/env"), Strings{site});
}

TEST_F(LinuxPython, NamesPackagesAsPipDoes) {
  const std::string site = install("/usr");
  for (const char* name : {"nvidia_cudnn_cu12-9.1.0.70.dist-info", "Torch-2.5.1+cu124.dist-info", "~orch-2.4.dist-info",
                           "tensorflow-gpu-1.15.0.dist-info", "zope.event-4.4-py3.11.egg-info", "torch"}) {
    system.add_folder(site + "/" + name);
  }
  system.add_file(site + "/mine.egg-info/PKG-INFO", "Name: mine\nVersion: 0.3\n");
  Strings found;
  for (const Package& package : judged().packages) {
    found.push_back(package.name + " " + package.version);
  }
  EXPECT_EQ(found, (Strings{"torch 2.5.1+cu124", "mine 0.3", "nvidia-cudnn-cu12 9.1.0.70", "tensorflow-gpu 1.15.0",
                            "zope-event 4.4"}));
}

TEST_F(LinuxPython, ReadsRequirementsAndRecords) {
  const std::string metadata = install("/usr") + "/jax-0.6.0.dist-info";
  system.add_file(metadata + "/METADATA",
                  "Name: jax\r\nRequires-Dist: NumPy (>=1.20, <2)\r\n"
                  "Requires-Dist: cuda-toolkit[cublas, cudart]==13.0.2; sys_platform == 'linux' and extra == 'and_cuda'"
                  "\r\n\r\nRequires-Dist: only-prose\r\n");
  system.add_file(metadata + "/RECORD", "\"jax/a,b.so\",sha256=x,12\r\n../../../bin/jax,,\r\nbroken\r\n");
  const Package package = judged().packages.at(0);

  Strings found;
  for (const Requirement& one : read_requirements(system, package).or_empty()) {
    found.push_back(join({one.name, join(one.extras, "+"), one.versions, one.extra}, "|"));
  }
  EXPECT_EQ(found, (Strings{"numpy||>=1.20,<2|", "cuda-toolkit|cublas+cudart|==13.0.2|and-cuda"}));
  const auto files = read_record(system, package).or_empty();
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(files[0].path, package.folder + "/jax/a,b.so");
  EXPECT_EQ(files[0].size, 12U);
  EXPECT_EQ(files[1].path, "/usr/bin/jax");
}

TEST_F(LinuxPython, ListsStartUpCodeThatItCannotFollow) {
  const std::string site = install("/usr");
  system.add_file(site + "/_virtualenv.pth", "import _virtualenv");
  system.add_file("/usr/lib/python3.11/sitecustomize.py", "# Crash reports\ntry:\n  import apport_python_hook\n");
  EXPECT_EQ(judged().unfollowed, Strings());

  system.add_file(site + "/__editable__.torch.pth", "import __editable___torch_finder");
  system.add_file("/usr/lib/python3.11/sitecustomize.py", "import sys\nsys.path.insert(0, '/opt')");
  EXPECT_EQ(judged().unfollowed, (Strings{"the start-up code in " + site + "/__editable__.torch.pth",
                                          "the start-up code in /usr/lib/python3.11/sitecustomize.py"}));
}

TEST_F(LinuxPython, DoesNotTakeAnUnreadableFolderForAnEmptyOne) {
  const std::string site = install("/usr");
  system.file(site).readable = false;
  const Facts facts = inspect(system, {});
  const Unread* gap = first_gap(facts.unread, {Part::python}, "");
  ASSERT_NE(gap, nullptr);
  EXPECT_EQ(gap->closed, site);
}

TEST_F(LinuxPython, DoesNotGuessWhatAWrapperStarts) {
  install("/usr");
  system.add_file("/usr/bin/python", "#!/bin/sh\nexec apptainer exec image python \"$@\"");
  EXPECT_EQ(folders(), Strings());
  EXPECT_EQ(judged().unfollowed.size(), 1U);
}

TEST_F(LinuxPython, FindsModulesInTheOrderOfImport) {
  const std::string site = install("/usr");
  const std::string user = "/home/user/.local/lib/python3.11/site-packages";
  for (const std::string& file :
       {user + "/torch/left_over.txt", site + "/torch/__init__.py", user + "/jax.py", site + "/jax/__init__.py",
        user + "/nvidia/cublas/x", site + "/nvidia/cudnn/x", site + "/fast.py",
        site + "/fast.cpython-311-x86_64-linux-gnu.so", site + "/old.cpython-39-x86_64-linux-gnu.so"}) {
    system.add_file(file);
  }
  const std::map<std::string, std::string> expected = {{"torch", site + "/torch"},
                                                       {"jax", user + "/jax.py"},
                                                       {"nvidia", user + "/nvidia"},
                                                       {"nvidia.cudnn", site + "/nvidia/cudnn"},
                                                       {"fast", site + "/fast.cpython-311-x86_64-linux-gnu.so"},
                                                       {"old", ""}};
  for (const auto& [name, place] : expected) {
    EXPECT_EQ(find_module(system, judged(), name).value_or(""), place);
  }
}

}  // namespace
}  // namespace whygpu
