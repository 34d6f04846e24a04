# Writes all_rules(), which lists each src/rules/**/NAME_rule.cpp, so that a new rule takes no file but its own.
file(GLOB_RECURSE rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/rules/*_rule.cpp)
list(TRANSFORM rule_files REPLACE "^.*/([^/]*)[.]cpp$" "\\1" OUTPUT_VARIABLE rule_names)
list(JOIN rule_names ", " rule_list)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/all_rules.cpp CONTENT [[
#include "rules/rule.h"
namespace whygpu {
extern const Rule @rule_list@;
std::vector<Rule> all_rules() { return {@rule_list@}; }
}
]] @ONLY)
target_sources(whygpu_rules PRIVATE ${PROJECT_BINARY_DIR}/all_rules.cpp)
