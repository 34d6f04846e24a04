// What Windows's loader reads of a program or DLL. None of these throws: they return nothing if they cannot tell.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/gpu_code.h"
#include "binary/binary.h"
#include "binary/byte_reader.h"

namespace whygpu {

/// The summary says whether the bytes are damaged. Nothing if they are past a limit.
std::optional<Binary> read_pe(const ByteSource& source);

/// The symbols that a binary takes from one DLL when it is loaded. One that goes by number is written "#12".
struct PeImports {
  std::string library;
  Strings symbols;
};

std::optional<std::vector<PeImports>> read_pe_imports(const ByteSource& source);
/// Those of `symbols` that the DLL does not export.
std::optional<Strings> missing_pe_exports(const ByteSource& source, const Strings& symbols);
std::optional<GpuCode> read_pe_gpu_code(const ByteSource& source);
/// `read_names_inside` for its constants.
std::optional<Strings> read_pe_names(const ByteSource& source, std::string_view prefix);

}  // namespace whygpu
