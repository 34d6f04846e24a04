#include "remedy/project_edit.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "inspect/projects/project_file.h"
#include "packaging/sha256.h"
#include "remedy/install.h"
#include "support/fake_system.h"

namespace whygpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class ProjectEdits : public testing::Test {
 protected:
  void write(const std::string& text, Project::Tool tool = Project::Tool::uv) {
    FakeSystem system;
    system.add_file("/work/pyproject.toml", text);
    Python python{.executable = "/work/.venv/bin/python", .version = seen(Version{3, 12}, "")};
    python.packages = {{"torch", "2.16.0"}, {"numpy", "2.3.0"}, {"onnxruntime", "1.32.0"}};
    Project project{.tool = tool, .folder = "/work", .file = "/work/pyproject.toml", .is_working_folder = true};
    read_project_file(system, python, project);
    python.project = project;
    facts.python = python;
  }

  Project& project() { return facts.python.value().project.value(); }
  Strings shown(const PackageChange& change) const { return edit_project(facts, change).shown; }

  Facts facts;
  const PackageChange to_cuda{{"torch==2.14.1+cu126"}, {"torch"}, "https://download.pytorch.org/whl/cu126"};
};

TEST_F(ProjectEdits, OnlyItsTablesOfDependenciesAreRead) {
  write(R"(
      [project]
      description = "Trains with jax"
      dependencies = ["private-tool", 'NumPy>=2; os_name == "nt"']  # once cupy
      [dependency-groups]
      dev = ["torch @ https://login:secret@host/a.whl", {include-group = "jax"}]
      [tool.poetry.group.serve.dependencies]
      onnxruntime = {version = "^1.20", extras = ["a"]})");
  Strings found;
  for (const Project::Dependency& one : project().dependencies) {
    found.push_back(trim(one.requirement + " " + one.list));
  }
  EXPECT_THAT(
      found, ElementsAre(R"(NumPy>=2; os_name == "nt")", "torch --group=dev", "onnxruntime[a]>=1.20,<2 --group=serve"));
  write("[project]\ndependencies = ['torch'");
  EXPECT_THAT(project().dependencies, IsEmpty());
}

TEST_F(ProjectEdits, NoLetterOrDepthUpsetsTheParser) {
  write("\xEF\xBB\xBF[project]\ndescription = \"\"\"Un \\\n  été\"\"\"\ndependencies = ['torch']");
  EXPECT_EQ(project().dependencies.size(), 1U);
  for (const std::string& key : {std::string("é"), join(Strings(100'000, "a"), ".")}) {
    write("[project]\ndependencies = ['torch']\n" + key + " = 1\n");
    EXPECT_THAT(project().dependencies, IsEmpty());
  }
}

TEST_F(ProjectEdits, OtherSystemsAndOlderPythonsKeepWhatTheyHad) {
  write("[project]\nrequires-python = '>=3.9'\ndependencies = ['torch>=2.15']");
  EXPECT_THAT(shown(to_cuda), testing::IsSupersetOf(
                                  {"- torch>=2.15", "+ torch>=2.15; sys_platform != 'linux' or python_version < '3.12'",
                                   "+ torch==2.14.1+cu126; sys_platform == 'linux' and python_version >= '3.12'"}));
}

TEST_F(ProjectEdits, ATeammatesSourceStays) {
  write(R"(
      project.dependencies = ["torch==2.16.0+cu132; sys_platform == 'win32'", "torch==2.16.0; sys_platform == 'linux'"]
      tool.uv.sources.torch = [{index = "theirs", marker = "sys_platform == 'win32'"}])");
  const ProjectEdit edit = edit_project(facts, to_cuda);
  EXPECT_THAT(edit.shown, Contains("+ torch==2.16.0+cu132; sys_platform == 'win32'"));
  EXPECT_THAT(edit.shown, Not(Contains(HasSubstr("+ torch==2.16.0;"))));
  EXPECT_THAT(edit.steps.at(2).lines,
              testing::IsSupersetOf({R"(index = "theirs")", R"(index = "pytorch-cu126")", "explicit = true"}));
}

TEST_F(ProjectEdits, AnIndexThatTheProjectHasIsUsedAgain) {
  write("project.dependencies = ['torch']\ntool.uv.index = [{name = 'mine', url = 'https://mirror/whl/cu126/'}]");
  EXPECT_THAT(edit_project(facts, to_cuda).steps.at(1).lines,
              AllOf(Contains(R"(index = "mine")"), Not(Contains("[[tool.uv.index]]"))));
}

TEST_F(ProjectEdits, WhatCannotBeWrittenIsSaid) {
  write(
      "project.dependencies = ['torch']\ntool.uv.sources.torch = [{index = 'a', extra = 'cuda'}]\n"
      "tool.uv.index = [{name = 'a', url = 'https://mirror/cu126'}]");
  EXPECT_THAT(install_advice(facts, "", to_cuda).summary, HasSubstr("--extra cuda"));
  write("project.dependencies = ['torch']\ntool.uv.sources.torch = {path = 'torch.whl'}");
  EXPECT_THAT(install_advice(facts, "", to_cuda).summary, HasSubstr("next sync takes that back"));
  write("[tool.uv.workspace]\nmembers = ['app']");
  EXPECT_THAT(edit_project(facts, to_cuda).steps, IsEmpty());
}

TEST_F(ProjectEdits, ACpuBuildThatAnotherPackageRequiresIsOverridden) {
  const PackageChange to_gpu{{"onnxruntime-gpu==1.32.0"}, {"onnxruntime"}};
  write("project.dependencies = []");
  project().brought_by["onnxruntime"] = "faster-whisper";
  EXPECT_THAT(shown(to_gpu), Contains(R"(+ override-dependencies = ["onnxruntime; sys_platform != 'linux'"])"));
  project().has_uv_table = true;
  EXPECT_THAT(edit_project(facts, to_gpu).obstacle, HasSubstr("under [tool.uv]"));
}

TEST_F(ProjectEdits, EachListThatLosesAPackageGetsItsReplacement) {
  write("project.optional-dependencies.cpu = ['onnxruntime']\ndependency-groups.dev = ['onnxruntime']");
  const Strings commands = install_advice(facts, "", {{"onnxruntime-gpu==1.32.0"}, {"onnxruntime"}}).commands;
  for (const char* list : {"--optional=cpu", "--group=dev"}) {
    EXPECT_THAT(commands, Contains(AllOf(HasSubstr(list), HasSubstr("onnxruntime-gpu=="))));
  }
}

TEST(Sha256, GivesThePublishedHashes) {
  const auto hex = [](const std::string& text) {
    const std::string hash = sha256(text);
    return fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(hash.begin(), hash.end()), ""));
  };
  EXPECT_EQ(hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(hex("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  EXPECT_EQ(hex(std::string(1'000'000, 'a')), "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

}  // namespace
}  // namespace whygpu
