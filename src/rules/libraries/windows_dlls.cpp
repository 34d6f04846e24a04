// Windows says "not found" of the DLL that was asked for, whatever went wrong below it. These are the usual culprits.

#include <fmt/format.h>

#include "base/path.h"
#include "cuda/library_names.h"
#include "facts/vc_runtime.h"
#include "rules/libraries/windows.h"

namespace whygpu {
namespace {

const LibraryCopy* sound_copy_of(const LoadAttempt& load) {
  return load.copies ? first_where(load.copies->value, [](const LibraryCopy& copy) { return copy.fits; }) : nullptr;
}

bool is_in_system32(const Facts& facts, const std::string& file) {
  return path::same(path::parent(file), path::join(windows_folder(facts.process), "System32"));
}

bool is_condas_file(const Facts& facts, const std::string& file) {
  return facts.python && facts.python->conda_build &&
         (path::same(path::parent(file), facts.python->base_prefix) ||
          path::is_inside(file, path::join(facts.python->base_prefix, "Library")));
}

Finding vc_runtime_fault(const Facts& facts, const Framework& framework, const LoadGroup& loads) {
  const data::VcRuntimesRow& runtime = *vc_runtime_of(loads.front()->name);
  LoadGroup absent = loads;
  const LoadGroup unfit =
      take_loads(absent, [](const LoadAttempt& load) { return load.outcome != Outcome::not_found; });
  const bool damaged = std::ranges::any_of(unfit, [](const LoadAttempt* load) {
    return load->outcome == Outcome::damaged || load->outcome == Outcome::wrong_architecture;
  });
  // Files such as msvcp140_1.dll and vcruntime140_threads.dll came with later updates.
  const bool all_late = std::ranges::all_of(absent, [](const LoadAttempt* load) { return contains(load->name, "_"); });
  const char* lack = all_late ? "too old, or not installed" : "not installed";
  const char* state = damaged ? "damaged" : "too old";
  Finding finding = load_finding("vc-runtime", framework, loads,
                                 fmt::format("Microsoft's Visual C++ runtime is {}", unfit.empty() ? lack : state));
  if (!absent.empty()) {
    finding.show("needs", fmt::format("{}, which Windows does not include", list_in_words(names_of(absent))));
  }
  LoadGroup private_copies;
  for (const LoadAttempt* load : unfit) {
    finding.show("found", short_path(facts, load->path) + " " + load->detail);
    if (!is_in_system32(facts, load->path) && load->outcome != Outcome::wrong_architecture) {
      private_copies.push_back(load);
    }
  }
  finding.notes.emplace_back("this is no fault of CUDA or the driver: do not reinstall them");
  const Fix install{fmt::format("install the latest 64-bit Visual C++ Redistributable for Visual Studio {} from {}",
                                runtime.years, runtime.download)};
  if (private_copies.empty()) {
    finding.fixes = {install};
    return finding;
  }

  const LoadAttempt& first = *private_copies.front();
  const LibraryCopy* better = sound_copy_of(first);
  const bool system_has_better = better != nullptr && is_in_system32(facts, better->path);
  finding.summary = fmt::format("a copy of Microsoft's Visual C++ runtime that is {} is loaded{}", state,
                                system_has_better ? " in place of the system's" : "");
  finding.show("why", "that folder is searched before System32, so installing the runtime again is not enough");
  if (is_condas_file(facts, first.path)) {
    finding.fixes = {
        {"update this environment's copy", {InstallWithConda{{"vc14_runtime>=14.40"}, facts.python->base_prefix}}}};
  } else {
    finding.fixes = {move_aside_fix(facts, private_copies)};
    finding.fixes[0].summary.insert(0, system_has_better ? "" : install.summary + ", then ");
  }
  return finding;
}

Finding zlib_fault(const Facts& facts, const Framework& framework, const LoadGroup& loads) {
  const LoadAttempt& load = *loads.front();
  const auto& zlib = data::kZlibUsers[0];
  const bool absent = load.outcome == Outcome::not_found;
  Finding finding =
      load_finding(absent ? Cause("library-dependency-missing") : Cause("library-unloadable"), framework, loads,
                   fmt::format("cuDNN is there, but needs {}, which {}", zlib.file,
                               absent ? "is not installed" : "cannot be loaded"));
  finding.show("file", short_path(facts, load.requester) + " imports it");
  if (!absent) {
    finding.show("found", load.path + " " + load.detail);
  }
  finding.notes.push_back(
      fmt::format("cuDNN needs it from {} on and does not include it; {} no longer needs it. Never "
                  "take a DLL from a download site",
                  zlib.first_cudnn, Version::of(zlib.cudnn_without).first(3).text()));

  if (const LibraryCopy* copy = sound_copy_of(load); copy != nullptr && load.outcome != Outcome::damaged) {
    Fix& fix = finding.fixes.emplace_back(
        Fix{"copy the one that is on this machine next to cuDNN; that may take an administrator"});
    const std::string target = path::join(path::parent(load.requester), load.name);
    const auto is_target = [&target](const LibraryCopy& one) { return path::same(one.path, target); };
    if (path::same(load.path, target) || std::ranges::any_of(load.copies->value, is_target)) {
      fix.actions.emplace_back(SetAside{target});
    }
    fix.actions.emplace_back(Run{{"copy", copy->path, path::parent(load.requester)}});
  }
  if (facts.python && facts.python->kind == Python::Kind::conda) {
    finding.fixes.push_back(
        {"install it in this environment", {InstallWithConda{{std::string(zlib.conda)}, facts.python->base_prefix}}});
  } else if (facts.python && framework.build.cuda && !facts.python->site_packages.empty()) {
    const std::string cudnn = fmt::format("nvidia-cudnn-cu{}=={}", framework.build.cuda->value[0], zlib.cudnn_without);
    finding.fixes.push_back(
        {"install a cuDNN that does without it",
         {InstallPackages{.requirements = {cudnn}, .alone = true},
          SearchFolders{{path::join(facts.python->site_packages, "nvidia/cudnn/bin")}, ignores_path(facts, loads)}}});
  }
  finding.fixes.push_back(
      {fmt::format("install cuDNN {} or a later 8.9 from https://developer.nvidia.com/cudnn-archive",
                   Version::of(zlib.cudnn_without).first(3).text())});
  return finding;
}

/// Error 127: an older DLL of the same name has won.
Finding older_dll_fault(const Facts& facts, const Framework& framework, const LoadGroup& loads) {
  const LoadAttempt& load = *loads.front();
  const bool own = path::is_inside(load.path, framework.build.folder);
  Finding finding =
      load_finding(own ? Cause("library-unloadable") : Cause("library-shadowed"), framework, loads,
                   fmt::format("the {} that is found does not suit {}", load.name, path::name(load.requester)));
  finding.show("found", short_path(facts, load.path) + " " + load.detail);
  finding.notes.emplace_back("Windows reports this as error 127, \"The specified procedure could not be found\"");
  if (own) {
    finding.fixes.push_back(fix_by(ReinstallBuild{framework.name}));
  } else {
    finding.fixes.push_back({"update the package or program that owns " + load.path});
  }
  return finding;
}

/// A DLL that was renamed to another version still asks for the neighbours of its true one.
Finding renamed_dll_fault(const Facts& /*facts*/, const Framework& framework, const LoadGroup& loads) {
  LoadGroup renamed;
  Finding finding = load_finding("library-wrong-version", framework, loads, "");
  for (const LoadAttempt& load : framework.loads) {
    if (!load.renamed_from.empty()) {
      renamed.push_back(&load);
      finding.show("seen", fmt::format("{} is really {}", load.path, load.renamed_from));
    }
  }
  finding.summary = "another version has been renamed to " + list_in_words(names_of(renamed), 2);
  finding.show("so", fmt::format("it needs {}, which is not found", list_in_words(names_of(loads), 2)));
  finding.notes.emplace_back("renaming does not change a version: remove the renamed file, and install the right one");
  finding.fixes = {install_libraries(framework, renamed)};
  return finding;
}

}  // namespace

Fix move_aside_fix(const Facts& facts, const LoadGroup& loads) {
  Fix fix{loads.size() > 1 ? "move those copies aside" : "move that copy aside"};
  for (const LoadAttempt* load : loads) {
    fix.actions.emplace_back(SetAside{load->path});
  }
  if (std::ranges::any_of(loads, [&facts](const LoadAttempt* load) { return is_in_system32(facts, load->path); })) {
    fix.summary += ", in a terminal that runs as administrator";
  }
  return fix;
}

Findings take_windows_faults(const Facts& facts, const Framework& framework, LoadGroup& loads) {
  Findings findings;
  const auto rule = [&](auto make, const std::function<bool(const LoadAttempt&)>& applies) {
    if (const LoadGroup group = take_loads(loads, applies); !group.empty()) {
      findings.push_back(make(facts, framework, group));
    }
  };
  const auto is_mended = [&framework](const LoadAttempt& load) {
    return framework.path_change && has(framework.path_change->mends, load.name);
  };
  for (const data::VcRuntimesRow& runtime : data::kVcRuntimes) {
    rule(vc_runtime_fault, [&runtime](const LoadAttempt& load) { return vc_runtime_of(load.name) == &runtime; });
  }
  rule(renamed_dll_fault, [&framework](const LoadAttempt& load) {
    return load.outcome == Outcome::not_found &&
           std::ranges::any_of(framework.loads, [&load](const LoadAttempt& other) {
             return !other.renamed_from.empty() && path::same(other.path, load.requester);
           });
  });
  rule(off_windows_path, [&](const LoadAttempt& load) {
    return is_mended(load) && !framework.path_change->add.empty() && sound_copy_of(load) != nullptr &&
           (load.outcome == Outcome::not_found || load.outcome == Outcome::wrong_architecture);
  });
  rule(zlib_fault, [&](const LoadAttempt& load) {
    return lower(load.name) == data::kZlibUsers[0].file && is_component(load.requester, "cudnn") && !is_mended(load) &&
           !path::is_inside(load.requester, framework.build.folder);
  });
  rule(older_dll_fault, [&](const LoadAttempt& load) {
    return load.outcome == Outcome::version_missing && !parse_library_name(load.name) && !is_mended(load);
  });
  return findings;
}

}  // namespace whygpu
