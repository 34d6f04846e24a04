#include <gtest/gtest.h>

#include "remedy/shell.h"

namespace whygpu {
namespace {

TEST(WindowsShells, TextStaysText) {
  struct Case {
    const char* word;
    const char* cmd;
    const char* powershell;
  };
  for (const Case& one : {
           Case{R"(C:\py\python.exe)", R"(C:\py\python.exe)", R"(C:\py\python.exe)"},
           Case{"tensorflow==2.10.1", "tensorflow==2.10.1", "tensorflow==2.10.1"},
           Case{"", R"("")", "''"},
           Case{"numpy<2", R"("numpy<2")", "'numpy<2'"},
           Case{R"(C:\a b\)", R"("C:\a b\\")", R"('C:\a b\')"},
           Case{R"(C:\R&D^$x)", R"("C:\R&D^$x")", R"('C:\R&D^$x')"},
           Case{R"(C:\%TEMP%)", R"("C:\\"%"TEMP"%"")", R"('C:\%TEMP%')"},
           Case{R"(C:\100%\a)", R"("C:\100%\a")", R"('C:\100%\a')"},
           Case{R"(a"&b)", R"("a"\^""&b")", R"('a"&b')"},
           Case{"O'Neil’s", R"("O'Neil’s")", "'O''Neil’’s'"},
           Case{"C:\\用户", "\"C:\\用户\"", "'C:\\用户'"},
           Case{"a\r\ndel *", R"("a??del *")", "'a??del *'"},
           Case{"@a,b", R"("@a,b")", "'@a,b'"},
           Case{"-V:3.10", "-V:3.10", "'-V:3.10'"},
       }) {
    EXPECT_EQ(quote(one.word, Shell::cmd), one.cmd);
    EXPECT_EQ(quote(one.word, Shell::powershell), one.powershell);
  }
}

TEST(WindowsShells, AQuotedProgramIsStillRun) {
  EXPECT_EQ(command_line({R"(C:\a b\python.exe)", "-m", "pip"}, Shell::powershell), R"(& 'C:\a b\python.exe' -m pip)");
  EXPECT_EQ(command_line({R"(C:\a=b\python.exe)", "a=b"}, Shell::cmd), R"("C:\a=b\python.exe" a=b)");
}

TEST(WindowsShells, ADirectionMarkIsWrittenByItsNumber) {
  const std::string folder = "C:\\1%\xE2\x80\x8Fx";
  EXPECT_EQ(command_line({folder, "-m"}, Shell::powershell), R"(& ('C:\1%' + [char]0x200F + 'x') -m)");
  EXPECT_EQ(prepend_to_variable("PATH", {folder}, Shell::powershell),
            R"($env:PATH = ('C:\1%' + [char]0x200F + 'x;') + $env:PATH)");
  EXPECT_EQ(command_line({folder, "-m"}, Shell::cmd),
            R"(powershell -NoProfile -Command "& ('C:\1' + [char]0x25 + '' + [char]0x200F + 'x') '-m'")");
  EXPECT_EQ(prepend_to_variable("PATH", {folder}, Shell::cmd),
            "powershell -NoProfile -Command "
            R"("$env:PATH = ('C:\1' + [char]0x25 + '' + [char]0x200F + 'x;') + $env:PATH; cmd")");
  EXPECT_EQ(python_path_literal(folder), R"("C:\\1%\u200fx")");
}

TEST(WindowsShells, Variables) {
  EXPECT_EQ(prepend_to_variable("PATH", {R"(C:\R&D)", R"(D:\)"}, Shell::cmd), R"(set "PATH=C:\R&D;D:\;%PATH%")");
  EXPECT_EQ(prepend_to_variable("PATH", {R"(C:\%A%&%)"}, Shell::cmd), R"(set PATH=C:\%^A%^&%^;%PATH%)");
  EXPECT_EQ(prepend_to_variable("PATH", {R"(C:\$a)"}, Shell::powershell), R"($env:PATH = 'C:\$a;' + $env:PATH)");
  EXPECT_EQ(remove_from_variable("PATH", R"(C:\a;c:\B\;C:\c)", {R"(C:\b)"}, Shell::cmd), R"(set "PATH=C:\a;C:\c")");
  EXPECT_EQ(unset_variable("X", Shell::cmd), R"(set "X=")");
  EXPECT_EQ(unset_variable("X", Shell::powershell), "$env:X = $null");
}

}  // namespace
}  // namespace whygpu
