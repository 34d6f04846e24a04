#include "remedy/search_path.h"

#include <fmt/format.h>

#include "remedy/shell.h"

namespace whygpu {
namespace {

/// The lines of Python that make every kind of load search these folders.
Strings dll_folder_code(const Strings& folders) {
  Strings code{"import os", "for folder in ["};
  for (const std::string& folder : folders) {
    code.push_back(fmt::format("    {},", python_path_literal(folder)));
  }
  append(code,
         {"]:", "    os.add_dll_directory(folder)", R"(    os.environ["PATH"] = folder + ";" + os.environ["PATH"])"});
  return code;
}

}  // namespace

std::string removal_command(const Facts& facts, const RemoveFrom& removal) {
  const std::string value = facts.process.variable_or_empty(removal.variable);
  return remove_from_variable(removal.variable,
                              removal.variable == "LD_PRELOAD" ? join(words(value, ": "), ":") : value, removal.entries,
                              facts.machine.host.shell);
}

void take_off(const RemoveFrom& removal, Process& process) {
  for (auto& [name, value] : process.variables) {
    if (process.windows ? lower(name) == lower(removal.variable) : name == removal.variable) {
      value = join(entries_without(value, process.list_separator(), removal.entries), process.list_separator());
    }
  }
}

void search_folders(const Facts& facts, const SearchFolders& search, Advice& advice) {
  if (search.folders.empty()) {
    return;
  }
  if (search.in_code) {
    advice.then = advice.commands.empty() ? "" : "since PATH is not searched here, start your program with";
    advice.lines = dll_folder_code(search.folders);
  } else {
    advice.summary += facts.on_windows() ? "; the change to PATH lasts for this terminal only" : "";
    advice.commands.push_back(prepend_to_variable(facts.search_variable(), search.folders, facts.machine.host.shell));
  }
}

Advice path_change_fix(const Facts& facts, const PathChange& change) {
  const Shell shell = facts.machine.host.shell;
  const std::string variable = facts.search_variable();
  Advice fix{change.remove.empty() ? "put the right folder first on " + variable
                                   : "take the wrong copy off the search path"};
  if (change.add.size() > 1 && change.remove.empty()) {
    fix.summary = "put those folders first on " + variable;
  }
  const Strings preloads = words(facts.process.variable_or_empty("LD_PRELOAD"), ": ");
  Strings folders;
  for (const std::string& entry : change.remove) {
    if (has(preloads, entry)) {
      add_once(fix.commands, removal_command(facts, {"LD_PRELOAD", change.remove}));
    } else if (const auto module = facts.machine.host.module_that_added(entry)) {
      add_once(fix.commands, command_line({"module", "unload", *module}, shell));
    } else {
      folders.push_back(entry);
    }
  }
  if (!folders.empty()) {
    fix.commands.insert(fix.commands.begin(), removal_command(facts, {variable, folders}));
  }
  if (!change.add.empty()) {
    fix.commands.push_back(prepend_to_variable(variable, change.add, shell));
  }
  fix.summary += facts.process.pid ? ", then start the program again from that terminal" : ", for this terminal";
  return fix;
}

}  // namespace whygpu
