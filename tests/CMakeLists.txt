include_directories(${PROJECT_SOURCE_DIR}/src)

whygpu_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC whygpu_system GTest::gmock GTest::gtest_main)
whygpu_warnings(test_support)

# unit/LAYER holds the tests of that layer. Some make their scenes with others.
set(base_tests_use nlohmann_json::nlohmann_json)
set(cuda_tests_use whygpu_installations)
set(system_tests_use whygpu_os)
set(rules_tests_use whygpu_snapshot whygpu_logs whygpu_remedy)
set(report_tests_use whygpu_snapshot whygpu_repair)
if(WHYGPU_UNIT_TESTS)
  file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
endif()
foreach(layer ${layers})
  whygpu_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/unit/${layer})
  add_executable(${layer}_tests ${sources})
  target_link_libraries(${layer}_tests PRIVATE test_support whygpu_${layer} ${${layer}_tests_use})
  target_compile_definitions(${layer}_tests PRIVATE WHYGPU_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  whygpu_warnings(${layer}_tests)
  if(NOT MSVC)
    # Optimising test bodies costs more time than it saves.
    target_compile_options(${layer}_tests PRIVATE -O0)
  endif()
  add_test(NAME unit.${layer} COMMAND ${layer}_tests --gtest_brief=1)
  list(APPEND unit_targets ${layer}_tests)
endforeach()
add_custom_target(unit_tests DEPENDS ${unit_targets})

# It links only what `explain` uses, and CMake refuses it if that ever comes to include `system`.
add_executable(explain_alone explain_alone.cpp)
target_link_libraries(explain_alone PRIVATE whygpu_logs whygpu_remedy whygpu_report)
set_target_properties(whygpu_system PROPERTIES INTERFACE_USES_SYSTEM ON COMPATIBLE_INTERFACE_BOOL USES_SYSTEM)
set_target_properties(explain_alone PROPERTIES USES_SYSTEM OFF)
whygpu_warnings(explain_alone)
add_test(NAME explain_alone COMMAND explain_alone)
set_tests_properties(explain_alone PROPERTIES PASS_REGULAR_EXPRESSION "error.driver-missing.*\"cause\": \"driver-missing\"")

add_executable(packaging_answer packaging/answer.cpp)
target_link_libraries(packaging_answer PRIVATE whygpu_packaging nlohmann_json::nlohmann_json)
whygpu_warnings(packaging_answer)

add_executable(toml_alone EXCLUDE_FROM_ALL ../bench/toml_alone.cpp)
target_link_libraries(toml_alone PRIVATE whygpu_toml)

# e2e/test_NAME.py runs the built program against things that this project did not write.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE "test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "WHYGPU=$<TARGET_FILE:whygpu>;CXX=${CMAKE_CXX_COMPILER}")
endforeach()

# Plain `make` builds it, so that `make test-gpu` needs no compiler.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(bare_cuinit gpu/bare_cuinit.cpp)
  target_link_libraries(bare_cuinit PRIVATE ${CMAKE_DL_LIBS})
  # Loading a C++ runtime that it does not use would flatter whygpu.
  target_link_options(bare_cuinit PRIVATE LINKER:--as-needed)
  set_target_properties(bare_cuinit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  whygpu_warnings(bare_cuinit)
  add_dependencies(programs bare_cuinit)
endif()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
  add_subdirectory(fuzz)
endif()
