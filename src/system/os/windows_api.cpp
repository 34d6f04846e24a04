#include "system/os/windows_api.h"

#include <shellapi.h>

#include <array>

namespace whygpu {

std::wstring widen(std::string_view text, unsigned code_page) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(MultiByteToWideChar(code_page, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string narrow(std::wstring_view wide, unsigned code_page) {
  constexpr std::size_t kMostBytesForALetter = 4;
  std::string text(wide.size() * kMostBytesForALetter, '\0');
  const int size = WideCharToMultiByte(code_page, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                                       static_cast<int>(text.size()), nullptr, nullptr);
  text.resize(static_cast<std::size_t>(size));
  return text;
}

Strings narrow_list(std::wstring_view block) {
  Strings texts = split(narrow(block), std::string_view("\0", 1));
  texts.erase(std::find(texts.begin(), texts.end(), ""), texts.end());
  return texts;
}

Strings split_command_line(const std::wstring& line) {
  int count = 0;
  wchar_t** pieces = line.empty() ? nullptr : CommandLineToArgvW(line.c_str(), &count);
  Strings words;
  for (int at = 0; pieces != nullptr && at < count; ++at) {
    words.push_back(narrow(pieces[at]));
  }
  LocalFree(pieces);
  return words;
}

bool is_console(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode) != 0;
}

Gap gap_from(DWORD error) {
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_DIRECTORY:
    case ERROR_INVALID_DRIVE:
    case ERROR_NOT_READY:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_CANT_RESOLVE_FILENAME:
    case ERROR_INVALID_PARAMETER:
      return Gap::absent;
    default:
      return Gap::denied;
  }
}

std::string error_text(DWORD error) {
  std::array<wchar_t, 512> text{};
  const DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0,
                                    text.data(), static_cast<DWORD>(text.size()), nullptr);
  const std::string message = replace_all(narrow({text.data(), size}), "%1", "it");
  return trim("Windows error " + std::to_string(error) + ": " + message, ": \r\n");
}

}  // namespace whygpu
