// make_tables DATA.toml HEADER.h
//
// Each array of tables, such as `driver_branches`, becomes `struct DriverBranchesRow` and the constant array
// `data::kDriverBranches`. A column holds text, integers, booleans or lists of text; a row that leaves one out gets
// the empty value. The table `[sources]` must say where each array's facts come from.

#include <cctype>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

#include <toml++/toml.h>

namespace {

std::string camel_case(std::string_view name) {
  std::string result;
  bool starts_word = true;
  for (const char letter : name) {
    if (letter != '_') {
      result += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    }
    starts_word = letter == '_';
  }
  return result;
}

std::string literal(const std::string& text) { return "R\"toml(" + text + ")toml\""; }

std::runtime_error error_at(const toml::node& node, const std::string& message) {
  return std::runtime_error("line " + std::to_string(node.source().begin.line) + ": " + message);
}

std::string column_type(const toml::node& cell) {
  if (cell.is_string()) {
    return "std::string_view";
  }
  if (cell.is_integer()) {
    return "int";
  }
  if (cell.is_boolean()) {
    return "bool";
  }
  if (cell.is_array() && (cell.as_array()->empty() || cell.is_homogeneous(toml::node_type::string))) {
    return "std::span<const std::string_view>";
  }
  throw error_at(cell, "a value must be text, an integer, a boolean or a list of text; put versions in quotes");
}

/// A list needs storage of its own, which is written to `lists` under `list_name`.
std::string cell_value(const toml::node& cell, const std::string& list_name, std::ostream& lists) {
  if (cell.is_string()) {
    return literal(cell.as_string()->get());
  }
  if (cell.is_integer()) {
    return std::to_string(cell.as_integer()->get());
  }
  if (cell.is_boolean()) {
    return cell.as_boolean()->get() ? "true" : "false";
  }
  if (cell.as_array()->empty()) {
    return "{}";
  }
  lists << "inline constexpr std::string_view " << list_name << "[] = {";
  for (const toml::node& item : *cell.as_array()) {
    lists << literal(item.as_string()->get()) << ", ";
  }
  lists << "};\n";
  return list_name;
}

void write_table(const std::string& name, const toml::array& rows, std::ostream& out) {
  std::map<std::string, std::string> columns;
  std::ostringstream values;
  int cells = 0;
  for (const toml::node& row : rows) {
    values << "  {";
    for (const auto& [key, cell] : *row.as_table()) {
      const std::string column(key.str());
      if (columns.emplace(column, column_type(cell)).first->second != column_type(cell)) {
        throw error_at(cell, column + " has another type in an earlier row");
      }
      const std::string value =
          "." + column + " = " + cell_value(cell, "k" + name + "List" + std::to_string(cells++), out) + ", ";
      // Only the tests read an example, and the page has to be small.
      values << (column == "example" ? "\n#ifndef __EMSCRIPTEN__\n" + value + "\n#endif\n" : value);
    }
    values << "},\n";
  }
  out << "struct " << name << "Row {\n";
  for (const auto& [column, type] : columns) {
    out << "  " << type << " " << column << "{};\n";
  }
  out << "};\ninline constexpr " << name << "Row k" << name << "[] = {\n" << values.str() << "};\n\n";
}

std::string header_for(const toml::table& document) {
  std::ostringstream out;
  out << "// Generated from data/. Do not edit.\n#pragma once\n#include <span>\n#include <string_view>\n\n"
      << "namespace whygpu::data {\n\n";
  for (const auto& [key, node] : document) {
    if (key == "sources") {
      continue;
    }
    if (!node.is_array_of_tables()) {
      throw error_at(node, std::string(key.str()) + " must be an array of tables");
    }
    if (!document["sources"][key].is_string()) {
      throw error_at(node, std::string(key.str()) + " has no entry in [sources]");
    }
    write_table(camel_case(key.str()), *node.as_array(), out);
  }
  out << "}  // namespace whygpu::data\n";
  return out.str();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: make_tables DATA.toml HEADER.h\n";
    return 2;
  }
  try {
    const std::string header = header_for(toml::parse_file(arguments[1]));
    std::ofstream out(arguments[2], std::ios::binary);
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out << header << std::flush;
  } catch (const toml::parse_error& error) {
    std::cerr << error << "\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << arguments[1] << ": " << error.what() << "\n";
    return 1;
  }
  return 0;
}
