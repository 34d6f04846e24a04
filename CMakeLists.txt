cmake_minimum_required(VERSION 3.22)
project(whygpu VERSION 0.1.0 LANGUAGES CXX)

option(WHYGPU_PROGRAM "Build the whygpu program; without it, only the library, which needs no other package"
       ${PROJECT_IS_TOP_LEVEL})
option(WHYGPU_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WHYGPU_UNIT_TESTS "Include the unit tests in them" ON)
option(WHYGPU_UNITY "Compile each target as one file, which is several times faster from scratch" ON)
option(WHYGPU_WERROR "Treat compiler warnings as errors" OFF)
option(WHYGPU_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${WHYGPU_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(WHYGPU_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/layers.cmake)
if(NOT WHYGPU_PROGRAM)
  include(cmake/library.cmake)
  return()
endif()

include(cmake/zstd.cmake)
if(WHYGPU_RE2_SOURCE)
  include(cmake/cross_dependencies.cmake)
else()
  include(cmake/dependencies.cmake)
endif()
include(cmake/tables.cmake)
include(cmake/scripts.cmake)

# Values, and what needs no machine to look at. `explain` is made of these alone.
whygpu_layer(base LIBRARIES whygpu_tables)
whygpu_layer(secrets USES base LIBRARIES whygpu_re2)
whygpu_layer(cuda USES base)
whygpu_layer(packaging USES base LIBRARIES whygpu_re2)
whygpu_layer(facts USES base cuda)
whygpu_layer(rocm USES base cuda facts)
whygpu_layer(solve USES base cuda packaging LIBRARIES whygpu_fmt)
whygpu_layer(logs USES base secrets cuda rocm facts solve LIBRARIES whygpu_re2)
whygpu_layer(manifest USES base secrets cuda packaging facts solve LIBRARIES whygpu_fmt whygpu_re2 whygpu_toml)
whygpu_layer(rules USES base cuda rocm packaging facts solve LIBRARIES whygpu_fmt)
include(cmake/rules.cmake)
whygpu_layer(remedy USES base secrets cuda rocm packaging facts solve rules LIBRARIES whygpu_fmt)
whygpu_layer(report USES base secrets cuda facts solve rules LIBRARIES whygpu_fmt nlohmann_json::nlohmann_json)

# What looks at any machine, through System.
whygpu_layer(binary USES base)
whygpu_layer(offload USES base binary LIBRARIES whygpu_zstd)
whygpu_layer(system USES base binary)
whygpu_layer(loader USES base binary system)
whygpu_layer(installations USES base cuda binary system)
whygpu_layer(inspect USES base cuda rocm packaging facts solve manifest binary system loader installations
             LIBRARIES whygpu_fmt whygpu_re2 whygpu_toml nlohmann_json::nlohmann_json)
whygpu_layer(snapshot USES base secrets cuda facts binary system loader inspect
             LIBRARIES whygpu_fmt whygpu_re2 nlohmann_json::nlohmann_json)

# What needs the operating system that whygpu runs on.
whygpu_layer(os FOLDER system/os USES base binary offload system LIBRARIES ${CMAKE_DL_LIBS})
whygpu_layer(runtime USES base cuda binary system loader installations os)
target_include_directories(whygpu_runtime PUBLIC include)
whygpu_layer(repair USES base secrets cuda packaging facts solve logs manifest rules remedy binary system loader inspect os
             LIBRARIES whygpu_fmt whygpu_re2 whygpu_toml whygpu_xxhash nlohmann_json::nlohmann_json)
whygpu_layer(cli USES base secrets cuda rocm packaging facts solve logs manifest rules remedy report binary system loader inspect
                      snapshot os repair
             LIBRARIES whygpu_fmt whygpu_re2 nlohmann_json::nlohmann_json)
if(MINGW)
  # Unoptimised, the names that std::variant makes for an Action overflow the string table of an object file.
  set_property(TARGET whygpu_rules whygpu_remedy whygpu_repair APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()
target_compile_definitions(whygpu_cli PUBLIC WHYGPU_VERSION="${PROJECT_VERSION}")

if(EMSCRIPTEN OR WHYGPU_TESTS)
  add_subdirectory(web web-engine)
endif()
if(EMSCRIPTEN)
  return()
endif()

add_executable(whygpu src/main.cpp)
target_link_libraries(whygpu PRIVATE whygpu_cli whygpu_runtime CLI11::CLI11)
target_include_directories(whygpu PRIVATE src)
whygpu_warnings(whygpu)
if(NOT MSVC AND NOT WHYGPU_SANITIZE)
  # whygpu must start where LD_LIBRARY_PATH leads to a broken C++ runtime: that is one of the faults it names.
  target_link_options(whygpu PRIVATE -static-libstdc++ -static-libgcc)
endif()

# What plain `make` builds.
add_custom_target(programs DEPENDS whygpu)

if(WIN32)
  include(cmake/windows.cmake)
endif()

include(cmake/install_program.cmake)
include(cmake/library.cmake)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(examples)
  add_dependencies(programs whygpu_c device_query)
endif()

if(WHYGPU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
