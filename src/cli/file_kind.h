#pragma once

#include <string>

namespace whygpu {

enum class FileKind { other, log, snapshot, script, notebook, program, requirements };

/// From its name and its start. Only a regular file is opened, since what is read from a pipe is gone.
FileKind kind_of_file(const std::string& name);

}  // namespace whygpu
