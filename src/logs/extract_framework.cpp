#include "cuda/library_names.h"
#include "data/frameworks.h"
#include "logs/extract.h"
#include "solve/solve.h"

namespace whygpu {
namespace {

using FrameworkRow = data::FrameworksRow;

bool is_package_of(const FrameworkRow& row, const std::string& package) {
  return package == row.name || first_where(row.packages, [&package](std::string_view name) {
           return name.ends_with('*') ? package.starts_with(name.substr(0, name.size() - 1)) : package == name;
         });
}

/// One text often has several frameworks, as where one imports another. A fault counts for more than a traceback,
/// and that for more than noise or a mention. Among equals, the one that is named first wins.
std::string subject_of(const Scan& scan) {
  std::string subject;
  int best = 0;
  for (const Sighting& one : scan) {
    std::string name(one.framework);
    int weight = one.role == Sighting::Role::fault ? 6 : one.role == Sighting::Role::context ? 4 : 2;
    if (means(one, {"mention", "imported", "says-release"})) {
      name = one["value"];
      weight = 1;
    } else if (means(one, {"program"})) {
      name = "program";
      weight = 3;
    } else if (means(one, {"runtime-missing"}) ||
               (traits_of(name).warns_and_goes_on && contains(one["library"], "nvinfer"))) {
      weight = 2;
    } else if (means(one, {"source-line", "release-range", "gpu-listed"})) {
      weight = means(one, {"gpu-listed"}) ? 3 : 2;
    }
    // What failed to import is an add-on, and so its host is what it has to fit.
    if (const bool is_load = means(one, {"load-failed", "symbol-missing", "import-failed"});
        (is_load && !addon_in(one, scan).empty()) || (one.message && addon_with(one.about) != nullptr)) {
      name = kHostOfAddons;
    }
    if (!name.empty() && weight > best) {
      subject = name;
      best = weight;
    }
  }
  return subject;
}

/// Of this framework's own lines, the first with that meaning.
const Sighting* own(const Scan& scan, const Framework& framework, Meanings meanings) {
  return first_where(scan,
                     [&](const Sighting& one) { return one.framework == framework.name && means(one, meanings); });
}

void narrow_releases(Build& build, std::string_view first, std::string_view last) {
  const Version low = std::max(build.first_release, Version::of(first));
  Version high = Version::of(last);
  high = high.empty() || (!build.last_release.empty() && build.last_release < high) ? build.last_release : high;
  // A hint that contradicts the earlier ones is of another run, or of a nightly build.
  if (high.empty() || low <= high) {
    build.first_release = low;
    build.last_release = high;
  }
}

void infer_release(const Scan& scan, Framework& framework) {
  for (const Sighting* one : every(scan, {"release-range", "source-line"})) {
    if (one->framework != framework.name) {
      continue;
    }
    const std::string place = (*one)["file"] + ":" + (*one)["code"];
    if (const Strings range = split((*one)["value"], "-"); range.size() == 2) {
      narrow_releases(framework.build, range[0], range[1]);
    } else if (const auto* row =
                   first_where(data::kTensorflowLines, [&](const auto& line) { return line.place == place; })) {
      narrow_releases(framework.build, row->first, row->last);
    }
  }
}

bool may_be_release(const Build& build, const Version& version) {
  return version.first(2) >= build.first_release &&
         (build.last_release.empty() || version.first(2) <= build.last_release);
}

/// "+cu118" and conda's "py3.9_cuda11.7_" tell the build.
void read_build_tag(const Sighting& sighting, Build& build) {
  const std::string tag = trim(sighting["local"], "+") + sighting["build"];
  const std::string figures = trim(tag, "cudapy_");
  if (tag.starts_with("cu")) {
    build.kind = sighting.tells(Build::Kind::cuda);
    const bool packed = figures.size() > 2 ? !contains(figures, ".") : figures.starts_with('9');
    build.cuda = sighting.tells(Version::of(
        packed ? figures.substr(0, figures.size() - 1) + "." + figures.substr(figures.size() - 1) : figures));
  } else if (tag == "rocm" || tag == "xpu") {
    build.kind = sighting.tells(Build::Kind::other_gpu);
  } else if (!tag.empty()) {
    build.kind = sighting.tells(tag == "gpu_" ? Build::Kind::cuda : Build::Kind::cpu);
  }
}

void read_stated_release(const Scan& scan, const FrameworkRow& row, Build& build) {
  for (const Sighting* one : every(scan, {"says-release", "package"})) {
    const std::string package = replace_all((*one)["package"], "_", "-");
    const std::string text = trim((*one)["version"], "tf");
    const Version version = Version::of(text);
    if (!((*one)["value"] == row.name || is_package_of(row, package)) || !may_be_release(build, version) ||
        // NVIDIA's images are numbered by year and month.
        version[0] > Version::of(row.numpy_2_from)[0] + 3) {
      continue;
    }
    build.version = build.version ? build.version : one->tells(text);
    if (!build.kind && version.first(2) == build.release().first(2)) {
      read_build_tag(*one, build);
    }
    if (has(row.cpu_packages, package) && package != row.name && !build.kind) {
      build.kind = one->tells(Build::Kind::cpu);
    }
    if (package.starts_with("cupy-cuda") && !build.cuda) {
      const std::string tag = package.substr(std::string_view("cupy-cuda").size());
      build.cuda = one->tells(Version::of(tag.substr(0, tag.size() - 1) + "." + tag.back()));
    }
  }
}

GpuCode targets_in(const std::string& list) {
  GpuCode code;
  for (const std::string& target : words(replace_all(replace_all(list, "sm_", " "), "compute_", " p"), " ,")) {
    const auto architecture = static_cast<int>(to_integer(trim(target, "paf")).value_or(0));
    (target.starts_with('p') ? code.ptx : code.cubins).push_back({architecture});
  }
  std::ranges::sort(code.cubins, {}, &GpuTarget::architecture);
  return code;
}

/// What the framework itself printed outranks what the writer says.
void read_printed_build(const Scan& scan, Framework& framework) {
  Build& build = framework.build;
  if (const Sighting* other = own(scan, framework, {"build-other-gpu"})) {
    build.kind = other->tells(Build::Kind::other_gpu);
    return;
  }
  if (const Sighting* cpu = own(scan, framework, {"build-cpu", "provider-absent"})) {
    build.kind = cpu->tells(Build::Kind::cpu);
    // collect_env also prints this where the import fails, and a list of providers is no message.
    if (contains(lower(cpu->quote.text), "could not collect") || means(*cpu, {"provider-absent"})) {
      build.kind->basis = Basis::inferred;
    }
    return;
  }
  if (const Sighting* cuda = own(scan, framework,
                                 {"build-cuda", "load-failed", "loaded", "libraries-skipped", "gpu-used",
                                  "runtime-missing", "no-driver-library", "driver-too-old", "cuda-error",
                                  "gpu-not-in-build", "plugin-ran", "provider-failed", "gpu-listed"})) {
    build.kind = cuda->tells(Build::Kind::cuda);
  }
  for (const Sighting* one : every(scan, {"build-cuda", "plugin-ran", "provider-failed"})) {
    // What follows `print(torch.__version__, torch.version.cuda)` is the framework's own release.
    constexpr int kFirstCudaOfFrameworks = 7;
    if (one->framework == framework.name && Version::of((*one)["version"])[0] >= kFirstCudaOfFrameworks) {
      build.cuda = one->tells(Version::of((*one)["version"]));
      build.cudnn = (*one)["other"].empty() ? build.cudnn : one->tells(Version::of((*one)["other"]));
      break;
    }
  }
  // The list is only printed for a GPU that it does not cover, unless the writer asked for it.
  if (const Sighting* targets = own(scan, framework, {"build-targets"})) {
    build.gpu_code = targets->tells(targets_in((*targets)["targets"]));
  }
}

/// The CUDA that the build is for, from its release or else from the names that it asks for.
void infer_cuda(Os os, Framework& framework) {
  Build& build = framework.build;
  Strings names;
  for (const LoadAttempt& load : framework.loads) {
    names.push_back(load.name);
  }
  const auto asked = releases_with(names);
  const auto tested = [&](const Version& release) {
    const auto build_of = release.empty() ? std::nullopt : tested_build(framework.name, release, os);
    return build_of && (!asked || asked->includes(build_of->cuda)) ? build_of : std::nullopt;
  };
  const auto oldest = tested(build.version ? build.release() : build.first_release);
  const auto newest = tested(build.version ? build.release() : build.last_release);
  const auto& traits = framework.traits();
  if (!traits.several_builds && oldest && newest && oldest->cuda[0] == newest->cuda[0] &&
      (asked || oldest->cuda[0] > 10 || oldest->cuda == newest->cuda)) {
    build.cuda = build.cuda ? build.cuda : Known<Version>{oldest->cuda, Basis::inferred, "its release"};
    build.cudnn = build.cudnn || oldest->cudnn.empty() ? build.cudnn
                                                       : Known<Version>{oldest->cudnn, Basis::inferred, "its release"};
  } else if (asked && !build.cuda && !traits.bundles_libraries) {
    const Version usual = Version::of(traits.usual_cuda);
    const bool as_usual = !usual.empty() && asked->includes(usual);
    if (as_usual || asked->first[0] == asked->last[0]) {
      const Version told = asked->first == asked->last ? asked->first : asked->first.first(1);
      build.cuda = {as_usual ? usual : told, Basis::inferred, "the libraries that it asks for"};
    }
  }
}

void list_packages(const Facts& facts, const FrameworkRow& row, Framework& framework) {
  for (const Package& package : facts.python ? facts.python->packages : std::vector<Package>()) {
    // conda's name for a framework may not be pip's.
    const bool condas_name = package.name == row.name && !has(row.packages, row.name);
    if ((is_package_of(row, package.name) && !condas_name) || framework.is_plugin(package)) {
      framework.packages.push_back(package);
    }
  }
}

}  // namespace

void extract_framework(const Scan& scan, Facts& facts) {
  const std::string subject = subject_of(scan);
  const auto* row = first_where(data::kFrameworks, [&subject](const auto& one) { return one.name == subject; });
  Framework framework{.name = row != nullptr ? subject : "program", .title = "the program"};
  framework.loads = extract_loads(scan, framework);
  infer_release(scan, framework);
  if (row != nullptr) {
    framework.title = row->title;
    read_stated_release(scan, *row, framework.build);
    list_packages(facts, *row, framework);
  } else if (const Sighting* program = most_telling(every(scan, {"program"}))) {
    framework.title = (*program)["value"];
    framework.packages =
        program->about.empty() ? framework.packages : std::vector{Package{std::string(program->about)}};
  }
  if (Build& build = framework.build;
      !build.version && !build.first_release.empty() && build.first_release == build.last_release) {
    build.version = {build.first_release.text(), Basis::inferred, "the source lines in its messages"};
  }
  read_printed_build(scan, framework);
  if (!framework.build.lacks_cuda()) {
    infer_cuda(facts.process.windows ? Os::windows : Os::linux, framework);
  }
  if (const Sighting* setting = own(scan, framework, {"turned-off"})) {
    framework.turned_off_by = {std::string(framework.traits().off_variable) + "=cpu", Basis::stated,
                               setting->quote.place()};
  }
  facts.frameworks = {framework};
}

}  // namespace whygpu
