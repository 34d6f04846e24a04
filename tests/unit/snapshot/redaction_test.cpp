#include "snapshot/redaction.h"

#include <gtest/gtest.h>

#include "support/fake_system.h"

namespace whygpu {
namespace {

using RedactionCases = std::vector<std::pair<std::string, std::string>>;

void expect_redacted(Os os, const AccountNames& names, const RedactionCases& cases) {
  for (const auto& [text, expected] : cases) {
    Redaction redaction(os, names);
    redaction.notice(text);
    EXPECT_EQ(redaction.apply_to_report(text), expected);
  }
}

TEST(Redaction, ReplacesNamesOneToOne) {
  FakeSystem system;
  system.own_process.variables = {{"HOME", "/nfs/physics/u123"}, {"USER", "alice"}};
  system.add_file("/proc/sys/kernel/hostname", "node7.example.org\n");
  expect_redacted(
      Os::linux, with_names_from(system, std::nullopt, {}),
      {
          {"/nfs/physics/u123/env", "/nfs/HOME/USER/env"},
          {"/data/alice:/scratch/node7/alice", "/data/USER2:/scratch/HOST/USER2"},
          {"/alice-runs/pytest-of-alice/myalicedata", "/USER2-runs/pytest-of-USER2/myUSER2data"},
          {"/alice/Alice/alice2/~alice", "/USER2/USER3/USER4/~USER2"},
          {"it is on node7.example.org.", "it is on HOST."},
          {"/USER/u123", "/USER/USER2"},
          {"/home/bob/e:/data/bob_1:/mnt/c/Users/Bob Ray/b", "/home/USER2/e:/data/USER2_1:/mnt/c/Users/USER3/b"},
          {"/home/cuda-11.8/lib /usr/local/cuda-11.8", "/home/cuda-11.8/lib /usr/local/cuda-11.8"},
          {"ann@lab3:~$ ls /x/ann-lab3", "USER2@HOST:~$ ls /x/USER2-HOST"},
          {"ann@lab3 ~ % ls /x/ann/lab3", "USER2@HOST ~ % ls /x/USER2/HOST"},
          {"ann@lab3 ~/x (main)> ls /x/ann", "USER2@HOST ~/x (main)> ls /x/USER2"},
      });
}

TEST(Redaction, LeavesWordsThatOnlyLookLikeTheName) {
  expect_redacted(
      Os::linux, {.users = {"nvidia", "eric", "will", "root"}, .homes = {"/home/nvidia"}, .hosts = {"a100"}},
      {
          {"/home/nvidia/site-packages/nvidia/cudnn", "/home/USER/site-packages/nvidia/cudnn"},
          {"5.15-generic /ericdata", "5.15-generic /USER2data"},
          {"it will run as root in /data/will", "it will run as root in /data/USER2"},
          {"root@a100:~# the a100 is too new", "root@a100:~# the a100 is too new"},
          {"no dataset in /home/data/x", "no dataset in /home/data/x"},
          {"/home/build/x needs rebuilding", "/home/USER2/x needs rebuilding"},
          {"/home/drivers/x https://www.nvidia.com/drivers", "/home/USER2/x https://www.nvidia.com/drivers"},
          {"spacy@https://corp.example/x.whl", "spacy@https://corp.example/x.whl"},
      });
}

TEST(Redaction, KnowsEverySpellingOfAWindowsName) {
  expect_redacted(Os::windows, {.users = {R"(CORP\john.smith)", "O'Neil", "Иван"}, .homes = {R"(C:\Users\Ana María)"}},
                  {
                      {"c:/users/ana maría/x", "c:/users/USER/x"},
                      {R"(D:\\ANA MARÍA\\x)", R"(D:\\USER2\\x)"},
                      {"D:\\Ana\n    María\\y", R"(D:\USER2\y)"},
                      {"D%3A%5CAna%20Mar%C3%ADa%5Cx", "D%3A%5CUSER2%5Cx"},
                      {R"(D:\Ana Mar\xeda;D:\Ana Mar\u00eda)", R"(D:\USER2;D:\USER3)"},
                      {"D:\\Ana Mar\xED"
                       "a",
                       R"(D:\USER2)"},
                      {R"(D:\ANAMAR~1;D:\anamar~1;D:\ANAMAR~2)", R"(D:\USER2;D:\USER2;D:\USER3)"},
                      {R"(D:\JOHN~1.SMI\John_Smith)", R"(D:\USER2\USER3)"},
                      {R"('D:\O''Neil' D:\ИВАН)", R"('D:\USER2' D:\USER3)"},
                      {R"(C:\\Users\\zelda\\v)", R"(C:\\Users\\USER2\\v)"},
                  });
}

TEST(Redaction, KeepsTheStartOfAUuidAStart) {
  expect_redacted(Os::linux, {},
                  {{"GPU-8932f937-d7 GPU-89aa0000-11 GPU-89AA,GPU-7 /GPU-Benchmark",
                    "GPU-00000000-00 GPU-00100000-00 GPU-0010,GPU-1 /GPU-Benchmark"}});
}

}  // namespace
}  // namespace whygpu
