// Parses a TOML file with the library that whygpu uses, and does nothing else: the yardstick of locks.py.

#include <fstream>
#include <iostream>
#include <sstream>

#include <toml++/toml.h>

int main(int count, char** arguments) {
  std::ostringstream text;
  text << std::ifstream(count > 1 ? arguments[1] : "").rdbuf();
  try {
    return toml::parse(text.str()).empty() ? 1 : 0;
  } catch (const toml::parse_error& error) {
    std::cerr << error << "\n";
    return 1;
  }
}
