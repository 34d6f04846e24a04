// What every user of the Windows API here needs: the header, UTF-16 text, handles and errors.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/answer.h"
#include "base/process.h"
#include "base/text.h"

namespace whygpu {

std::wstring widen(std::string_view text, unsigned code_page = CP_UTF8);
std::string narrow(std::wstring_view wide, unsigned code_page = CP_UTF8);
/// The texts in a block where each ends with a zero, up to the first empty one.
Strings narrow_list(std::wstring_view block);
/// A command line's words, as a C program gets them.
Strings split_command_line(const std::wstring& line);

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Null for both of the values that stand for failure.
inline Handle own(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

/// Takes STD_OUTPUT_HANDLE or its like.
bool is_console(DWORD stream);

Gap gap_from(DWORD error);
/// The number comes first, since the words are in the user's language.
std::string error_text(DWORD error);

}  // namespace whygpu
