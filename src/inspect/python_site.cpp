#include "inspect/python_site.h"

#include <set>

#include "base/path.h"
#include "data/pythons.h"
#include "inspect/python_commands.h"
#include "inspect/python_packages.h"
#include "system/visited_folders.h"

namespace whygpu {
namespace {

bool is_harmless_start_up(std::string_view line) {
  return first_where(data::kHarmlessStartUp, [line](const auto& row) { return contains(line, row.marker); }) != nullptr;
}

/// Debian's and Ubuntu's sitecustomize only hooks up their crash reporter.
Strings verdict_on_customization(const std::string& code) {
  const Strings statements = lines(code);
  const bool harmless = std::all_of(statements.begin(), statements.end(), [](const std::string& line) {
    const std::string statement = trim(line);
    return statement.empty() || statement.starts_with('#') || contains(statement, "apport_python_hook") ||
           has(Strings{"try:", "except ImportError:", "pass", "else:"}, statement);
  });
  return {harmless ? "harmless" : "unknown"};
}

bool is_package_or_pth_file(const std::string& name) {
  return name.ends_with(".dist-info") || name.ends_with(".egg-info") || name == "EGG-INFO" || name.ends_with(".pth");
}

/// Its folders, and "import site" if it has that line.
Strings entries_of_path_file(const std::string& text) {
  Strings entries;
  for (const std::string& line : lines(text)) {
    const std::string entry = trim(line.substr(0, line.find('#')));
    if (entry == "import site" || (!entry.empty() && !entry.starts_with("import "))) {
      entries.push_back(entry);
    }
  }
  return entries;
}

/// The folders that it names and that exist, and "import" for each line of code that is not known to be harmless.
Strings effects_of_pth_file(System& system, const std::string& folder, const std::string& text) {
  Strings effects;
  for (const std::string& line : lines(text)) {
    if (line.starts_with("import ") || line.starts_with("import\t")) {
      if (!is_harmless_start_up(line)) {
        effects.emplace_back("import");
      }
    } else if (!line.starts_with('#')) {
      const std::string named = path::normal(path::join(folder, line.substr(0, line.find_last_not_of(" \t") + 1)));
      if (system.exists(named)) {
        effects.push_back(named);
      }
    }
  }
  return effects;
}

class StartUp {
 public:
  StartUp(System& system, const Process& process, const Interpreter& interpreter, Python& python)
      : system_(system), process_(process), interpreter_(interpreter), python_(python) {
    if (process.pid && system.same_file(process.executable, interpreter.real_executable)) {
      options_ = interpreter_options(process.arguments);
    }
  }

  void follow() {
    choose_prefixes();
    bool runs_site = !option('S');
    if (interpreter_.path_file.empty()) {
      add_variable();
      interpreter_.windows() ? add_windows_standard_library() : add_linux_standard_library();
    } else {
      runs_site = add_path_file();
      // From 3.8, the file no longer keeps out the user's packages.
      options_ += interpreter_.release < Version{3, 8} ? "s" : "";
    }
    const std::string site = path::join(interpreter_.standard_library(python_.base_prefix), "site.py");
    debian_ = system_.mentions(site, "\"dist-packages\"");
    fedora_ = system_.mentions(site, "RPM_BUILD_ROOT");
    python_.site_packages = install_folder();
    if (runs_site) {
      run_site();
    }
    collect_packages();
  }

 private:
  using Origin = PythonPathEntry::Origin;

  bool option(char letter) const { return has(options_, letter); }
  bool in_venv() const { return interpreter_.venv || old_virtualenv_; }

  std::string variable(const std::string& name) const {
    const bool ignored = option('E') || option('I') || !interpreter_.path_file.empty();
    return ignored ? "" : process_.variable_or_empty(name);
  }

  const Strings& listing(const std::string& folder) {
    const auto [entry, is_new] = listings_.try_emplace(folder);
    if (is_new) {
      entry->second = system_.list_only(folder, {"packages", is_package_or_pth_file}).or_empty();
    }
    return entry->second;
  }

  void add(const std::string& folder, Origin origin) {
    const std::string absolute = path::normal(path::join(process_.working_folder, folder));
    if (known_.insert(path::comparable(absolute)).second) {
      python_.path.push_back({absolute, origin});
    }
  }

  void choose_prefixes() {
    const Strings homes = words(variable("PYTHONHOME"), process_.list_separator());
    python_.base_prefix = homes.empty() ? interpreter_.base_prefix : homes.front();
    exec_prefix_ = homes.empty() ? interpreter_.base_prefix : homes.back();
    python_.prefix = interpreter_.venv ? interpreter_.venv->prefix : python_.base_prefix;
    if (!homes.empty() && !system_.is_folder(interpreter_.standard_library(python_.base_prefix))) {
      python_.unfollowed.push_back("whether Python starts at all: PYTHONHOME is " + python_.base_prefix +
                                   ", which has no standard library for Python " + interpreter_.dotted());
    }
  }

  void add_variable() {
    if (const std::string folders = variable("PYTHONPATH"); !folders.empty()) {
      for (const std::string& folder : split(folders, process_.list_separator())) {
        add(folder, Origin::variable);
      }
    }
  }

  void add_platform_folders(const std::string& library) {
    if (interpreter_.release < Version{3, 6}) {
      for (const std::string& folder : system_.starting_with(library, "plat-")) {
        add(folder, Origin::standard_library);
      }
    }
  }

  void add_linux_standard_library() {
    const std::string library = interpreter_.standard_library(python_.base_prefix);
    add(path::join(path::parent(library), "python" + interpreter_.undotted() + ".zip"), Origin::standard_library);
    add(library, Origin::standard_library);
    add_platform_folders(library);
    add(path::join(interpreter_.standard_library(exec_prefix_), "lib-dynload"), Origin::standard_library);
    // Before its version 20, virtualenv made a small installation that borrows the rest from the one it names.
    if (const auto original = system_.first_line(path::join(library, "orig-prefix.txt"))) {
      old_virtualenv_ = true;
      isolated_ = system_.exists(path::join(library, "no-global-site-packages.txt"));
      python_.base_prefix = exec_prefix_ = *original;
      add(interpreter_.standard_library(python_.base_prefix), Origin::standard_library);
      add_platform_folders(interpreter_.standard_library(python_.base_prefix));
    }
  }

  void add_windows_standard_library() {
    const std::string program_folder = path::parent(interpreter_.real_executable);
    add(path::join(program_folder, "python" + interpreter_.undotted() + ".zip"), Origin::standard_library);
    add(path::join(python_.base_prefix, "DLLs"), Origin::standard_library);
    add(path::join(python_.base_prefix, "Lib"), Origin::standard_library);
    add(interpreter_.venv ? interpreter_.base_prefix : program_folder, Origin::standard_library);
  }

  /// Returns whether the file lets `site` run.
  bool add_path_file() {
    bool runs_site = false;
    for (const std::string& entry :
         system_.excerpt(interpreter_.path_file, {"entries", entries_of_path_file}).or_empty()) {
      if (entry == "import site") {
        runs_site = true;
      } else {
        add(path::join(path::parent(interpreter_.path_file), entry), Origin::pth_file);
      }
    }
    return runs_site;
  }

  /// The folders that `site` tries below a prefix. Distributions patch this.
  Strings site_folders(const std::string& prefix) const {
    if (interpreter_.windows()) {
      return {prefix, path::join(prefix, "Lib/site-packages")};
    }
    const auto below = [&](const std::string& library, const std::string& last) {
      return path::join(prefix, library + "/python" + interpreter_.dotted() + "/" + last);
    };
    if (!debian_) {
      return {below(interpreter_.library_folder, "site-packages"), below("lib", "site-packages")};
    }
    Strings folders = in_venv() ? Strings{below("lib", "site-packages")} : Strings();
    append(folders, {below("local/lib", "dist-packages"), path::join(prefix, "lib/python3/dist-packages"),
                     below("lib", "dist-packages")});
    return folders;
  }

  std::string user_base() const {
    // `site` reads this variable itself, so -E does not hide it.
    if (std::string chosen = process_.variable_or_empty("PYTHONUSERBASE"); !chosen.empty()) {
      return chosen;
    }
    if (const std::string package = interpreter_.store_package(); !package.empty()) {
      return path::join(process_.variable_or_empty("LOCALAPPDATA"),
                        "Packages/" + package + "/LocalCache/local-packages");
    }
    const std::string folder = interpreter_.windows() ? process_.variable_or_empty("APPDATA") : home_folder(process_);
    return folder.empty() ? "" : path::join(folder, interpreter_.windows() ? "Python" : ".local");
  }

  std::string user_site() const {
    const std::string base = path::join(process_.working_folder, user_base());
    if (!interpreter_.windows()) {
      return path::join(base, "lib/python" + interpreter_.dotted() + "/site-packages");
    }
    const bool marked_32 = is(python_.bits, 32) && interpreter_.release >= Version{3, 10};
    return path::join(base, "Python" + interpreter_.undotted() + (marked_32 ? "-32" : "") + "/site-packages");
  }

  std::string install_folder() const {
    if (!interpreter_.store_package().empty() && !in_venv()) {
      return user_site();
    }
    const Strings folders = site_folders(fedora_ && !in_venv() ? "/usr/local" : python_.prefix);
    return interpreter_.windows() ? folders.back() : folders.front();
  }

  void follow_pth_file(const std::string& folder, const std::string& name) {
    const std::string file = path::join(folder, name);
    const auto take = [&](const std::string& text) { return effects_of_pth_file(system_, folder, text); };
    const Answer<Strings> effects = system_.excerpt(file, {"effects", take});
    for (const std::string& effect : effects.or_empty()) {
      if (effect != "import") {
        add(effect, Origin::pth_file);
      }
    }
    if (effects.unknown() || has(effects.or_empty(), "import")) {
      python_.unfollowed.push_back("the start-up code in " + file);
    }
  }

  void add_site_folder(const std::string& written, Origin origin) {
    const std::string folder = path::normal(written);
    if (!site_folders_.insert(folder).second || !system_.is_folder(folder)) {
      return;
    }
    add(folder, origin);
    for (const std::string& name : listing(folder)) {
      if (name.ends_with(".pth") && !name.starts_with('.')) {
        follow_pth_file(folder, name);
      }
    }
  }

  void add_prefix(const std::string& prefix) {
    for (const std::string& folder : site_folders(prefix)) {
      add_site_folder(folder, Origin::site);
    }
  }

  void note_customization(const std::string& module) {
    for (const PythonPathEntry& entry : python_.path) {
      for (const char* ending : {"/__init__.py", ".py"}) {
        const std::string file = path::join(entry.folder, module + ending);
        if (const auto verdict = system_.field(file, {"customization", verdict_on_customization})) {
          if (*verdict != "harmless") {
            python_.unfollowed.push_back("the start-up code in " + file);
          }
          return;
        }
      }
    }
  }

  void run_site() {
    if (in_venv()) {
      add_prefix(python_.prefix);
    }
    if (interpreter_.venv && interpreter_.venv->settings.contains("include-system-site-packages")) {
      isolated_ = lower(interpreter_.venv->setting("include-system-site-packages")) != "true";
    }
    const std::string switched_off = variable("PYTHONNOUSERSITE");
    const bool with_user = !isolated_ && !option('s') && !option('I') && (switched_off.empty() || switched_off == "0");
    if (with_user && !user_base().empty()) {
      add_site_folder(user_site(), Origin::user_site);
    }
    if (with_user && fedora_) {
      add_prefix("/usr/local");
    }
    if (!isolated_) {
      add_prefix(python_.base_prefix);
      add_prefix(exec_prefix_);
    }
    note_customization("sitecustomize");
    if (with_user) {
      note_customization("usercustomize");
    }
  }

  void collect_packages() {
    // In a venv on Fedora, lib64 is a link to lib and both are on the path.
    VisitedFolders visited;
    for (const auto& [folder, origin] : python_.path) {
      if (origin != Origin::standard_library && visited.first_visit(system_, folder)) {
        append(python_.packages, packages_in(system_, folder, listing(folder)));
      }
    }
  }

  System& system_;
  const Process& process_;
  const Interpreter& interpreter_;
  Python& python_;
  std::string options_;
  std::string exec_prefix_;
  bool debian_ = false;
  bool fedora_ = false;
  bool old_virtualenv_ = false;
  /// A venv that sees neither the user's packages nor its base's.
  bool isolated_ = false;
  std::set<std::string> known_;
  std::set<std::string> site_folders_;
  std::map<std::string, Strings> listings_;
};

}  // namespace

void follow_start_up(System& system, const Process& process, const Interpreter& interpreter, Python& python) {
  StartUp(system, process, interpreter, python).follow();
}

}  // namespace whygpu
