#include "python_machines.h"

namespace whygpu {
namespace {

class PythonChoice : public PythonMachine {
 protected:
  using Role = OtherPython::Role;

  PythonChoice() { install("/usr"); }

  void add_kernel(const std::string& data, const std::string& name, const std::string& program) {
    system.add_file(data + "/kernels/" + name + "/kernel.json", R"({"argv": [")" + program + R"(", "-m", "k"]})");
  }
};

TEST_F(PythonChoice, GoesThroughPyenvsShim) {
  system.add_file("/pyenv/shims/python", "#!/usr/bin/env bash\nexec /pyenv/libexec/pyenv exec");
  install("/pyenv/versions/3.10.9", "3.10");
  install("/pyenv/versions/3.10.13", "3.10");
  install("/pyenv/versions/3.12.1", "3.12");
  process.variables["PATH"] = "/pyenv/shims:/usr/bin";
  EXPECT_EQ(judged().executable, "/usr/bin/python");
  system.add_file("/pyenv/version", "3.12.1\n");
  EXPECT_EQ(judged().executable, "/pyenv/versions/3.12.1/bin/python");
  EXPECT_EQ(judged().kind, Python::Kind::pyenv);
  system.add_file("/home/.python-version", "# ours\r\n3.10 \r\n");
  EXPECT_EQ(judged().executable, "/pyenv/versions/3.10.13/bin/python");
  process.variables["PYENV_VERSION"] = "3.10.9:3.12.1";
  EXPECT_EQ(judged("python").executable, "/pyenv/versions/3.10.9/bin/python");
}

TEST_F(PythonChoice, GoesThroughAsdfsShim) {
  system.add_file("/asdf/shims/python", "#!/usr/bin/env bash\n# asdf-plugin: python 3.12.1");
  install("/asdf/installs/python/3.12.1", "3.12");
  system.add_file("/home/user/.tool-versions", "nodejs 20\n");
  system.add_file("/home/.tool-versions", "python 3.12.1 # ours\n");
  process.variables["PATH"] = "/asdf/shims:/usr/bin";
  EXPECT_EQ(judged().executable, "/asdf/installs/python/3.12.1/bin/python");
}

TEST_F(PythonChoice, ReadsVersionNamesAsPyenvDoes) {
  system.add_file("/pyenv/shims/python", "#!/usr/bin/env bash\nexec /pyenv/libexec/pyenv exec");
  for (const char* prefix :
       {"/pyenv/versions/3.11.2", "/pyenv/versions/3.11.3t", "/pyenv/versions/3.11.2/envs/app", "/home/user/py"}) {
    install(prefix);
  }
  process.variables["PATH"] = "/pyenv/shims:/usr/bin";
  const std::map<std::string, std::string> expected = {{"../../home/user/py", "/usr"},
                                                       {"/home/user/py", "/usr"},
                                                       {"../../home/user/py\n3.11", "/pyenv/versions/3.11.2"},
                                                       {"python-3.11", "/pyenv/versions/3.11.2"},
                                                       {"3.11t", "/pyenv/versions/3.11.3t"},
                                                       {"3.9:3.11", "/pyenv/versions/3.11.2"},
                                                       {"3.11.2/envs/app", "/pyenv/versions/3.11.2/envs/app"}};
  for (const auto& [written, prefix] : expected) {
    system.add_file("/home/user/.python-version", written);
    EXPECT_EQ(judged().executable, prefix + "/bin/python") << written;
    EXPECT_FALSE(judged().found_through_working_folder) << written;
  }
}

TEST_F(PythonChoice, ReadsVersionNamesAsAsdfDoesAndTrustsOnlyItsOwn) {
  system.add_file("/asdf/shims/python", "#!/usr/bin/env bash\n# asdf-plugin: python 3.11.2");
  for (const char* prefix : {"/asdf/installs/python/3.11.2", "/asdf/installs/python/ref-main", "/home/user/py"}) {
    install(prefix);
  }
  process.variables["PATH"] = "/asdf/shims:/usr/bin";
  const std::map<std::string, std::string> expected = {{"ref:main", "/asdf/installs/python/ref-main"},
                                                       {"3.11 system", "/usr"},
                                                       {"path:py", "/home/user/py"},
                                                       {"path:~/py", "/home/user/py"},
                                                       {"../../../home/user/py", "/home/user/py"}};
  for (const auto& [written, prefix] : expected) {
    system.add_file("/home/user/.tool-versions", "python " + written);
    for (const char* asked : {"", "python", "/asdf/shims/python"}) {
      EXPECT_EQ(judged(asked).executable, prefix + "/bin/python") << written;
      EXPECT_EQ(judged(asked).found_through_working_folder, prefix == "/home/user/py") << written;
    }
  }
  EXPECT_FALSE(judged("py").found_through_working_folder);
}

TEST_F(PythonChoice, SaysWhatIsWrongWithTheOneAskedFor) {
  system.add_file("/home/user/train.py");
  make_venv("/old");
  system.add_link("/old/bin/python", "/usr/bin/python3.8");
  system.add_link("/loop/python", "python");
  const std::map<std::string, std::string> expected = {
      {"python9", "no such command"},           {"/absent/python", "no such file"}, {"/loop/python", "no such file"},
      {"train.py", "not a Python interpreter"}, {"/home", "holds no Python"},       {"/old", "that is gone"},
      {"/old/bin/python", "that is gone"}};
  for (const auto& [asked, message] : expected) {
    EXPECT_TRUE(contains(refusal(asked), message)) << refusal(asked);
  }
}

TEST_F(PythonChoice, RecoversTheVenvOfAProcessThatChangedItsTitle) {
  const std::string site = make_venv("/env");
  process.pid = 7;
  process.executable = "/usr/bin/python3.11";
  process.arguments = {"ray::worker"};
  EXPECT_EQ(judged().executable, "/usr/bin/python3.11");
  process.modules = {"/usr/lib/python3.11/lib-dynload/math.so", site + "/torch/lib/libc10.so"};
  EXPECT_EQ(judged().executable, "/env/bin/python");
  process.executable = "/usr/bin/bash";
  EXPECT_FALSE(find_python(system, process, ""));
}

TEST_F(PythonChoice, TellsAVenvFromItsBase) {
  make_venv("/env");
  EXPECT_FALSE(judged("/env").active);
  process.variables["PATH"] = "/env/bin:/usr/bin";
  EXPECT_TRUE(judged("/env").active);
  EXPECT_FALSE(judged("/usr/bin/python").active);
}

TEST_F(PythonChoice, ReadsWhosePipItIs) {
  make_venv("/my env");
  const std::vector<std::pair<std::string, Strings>> expected = {
      {"#!/usr/bin/python3.11 -s\n", {}},
      {"#!/usr/bin/env python\n", {}},
      {"#!/bin/bash\n", {}},
      {"#!", {}},
      {"#!/bin/sh\n'''exec' \"/my env/bin/python\" \"$0\" \"$@\"\n", {"/my env/bin/python"}}};
  for (const auto& [script, pythons] : expected) {
    system.add_file("/usr/bin/pip", script);
    EXPECT_EQ(others(Role::pip), pythons) << script;
  }
}

TEST_F(PythonChoice, ListsKernelsOnlyIfNoneRunsIt) {
  make_venv("/env");
  process.variables["PATH"] = "/env/bin:/usr/bin";
  add_kernel("/env/share/jupyter", "python3", "python");
  add_kernel("/usr/share/jupyter", "python3", "python");
  add_kernel("/usr/share/jupyter", "r", "R");
  system.add_file("/usr/share/jupyter/kernels/broken/kernel.json", R"({"argv": [)");
  system.add_file("/usr/share/jupyter/kernels/odd/kernel.json", R"({"argv": [3]})");
  EXPECT_EQ(others(Role::jupyter_kernel), Strings());

  system.add_file("/usr/bin/jupyter", "#!/usr/bin/python3.11\n");
  EXPECT_EQ(others(Role::jupyter_kernel), Strings{"/usr/bin/python3.11"});

  add_kernel("/home/user/.local/share/jupyter", "mine", "/env/bin/python");
  EXPECT_EQ(others(Role::jupyter_kernel), Strings());
}

TEST_F(PythonChoice, ListsEachNearbyPythonOnce) {
  make_venv("/home/user/.venv");
  for (const std::string prefix : {"/home/user/miniconda3", "/home/user/miniconda3/envs/tf", "/data/env"}) {
    install(prefix);
    system.add_folder(prefix + "/conda-meta");
  }
  system.add_file("/home/user/.conda/environments.txt", "/home/user/miniconda3\n/removed\n/data/env\n");
  system.add_link("/bin", "usr/bin");
  process.variables["PATH"] = "/usr/bin:/bin:/data/env/bin";
  EXPECT_EQ(others(Role::nearby), (Strings{"/home/user/.venv/bin/python", "/home/user/miniconda3/bin/python",
                                           "/home/user/miniconda3/envs/tf/bin/python", "/data/env/bin/python"}));
  process.variables["CONDA_PREFIX"] = "/data/env";
  EXPECT_EQ(conda_prefixes(system, process),
            (Strings{"/data/env", "/home/user/miniconda3", "/home/user/miniconda3/envs/tf"}));
}

}  // namespace
}  // namespace whygpu
