// All of `explain`, from a text to both reports, in a program that has no code of the operating system's.
#include <iostream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "logs/read_log.h"
#include "remedy/diagnose.h"
#include "report/diagnosis.h"

int main() try {
  std::istringstream log("RuntimeError: Found no NVIDIA driver on your system.\n");
  const whygpu::Facts facts = whygpu::read_log(log);
  const whygpu::Diagnosis diagnosis = whygpu::diagnose(facts);
  std::cout << diagnosis_text(diagnosis, facts, whygpu::Style()) << whygpu::json_text(diagnosis_json(diagnosis, facts));
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
