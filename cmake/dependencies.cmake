# An installed copy of each library is used where there is one; otherwise it is fetched at a pinned tag.
include(FetchContent)

function(whygpu_fetch name repository tag)
  message(STATUS "${name} is not installed: fetching ${tag}")
  set(CMAKE_UNITY_BUILD OFF)
  # CMake 4 refuses the older versions that some of them ask for.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON)
  FetchContent_MakeAvailable(${name})
endfunction()

find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  whygpu_fetch(CLI11 CLIUtils/CLI11 v2.1.2)
endif()

find_package(nlohmann_json 3.10 QUIET)
if(NOT nlohmann_json_FOUND)
  whygpu_fetch(nlohmann_json nlohmann/json v3.11.2)
endif()

find_package(tomlplusplus 3 QUIET)
if(NOT tomlplusplus_FOUND)
  whygpu_fetch(tomlplusplus marzer/tomlplusplus v3.3.0)
endif()

# Only its headers: Debian's package would otherwise add a shared library.
add_library(whygpu_toml INTERFACE)
target_include_directories(whygpu_toml SYSTEM INTERFACE
                           $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)

find_path(XXHASH_HEADERS xxhash.h)
if(NOT XXHASH_HEADERS)
  whygpu_fetch(xxhash Cyan4973/xxHash v0.8.1)
  FetchContent_GetProperties(xxhash SOURCE_DIR XXHASH_HEADERS)
endif()
add_library(whygpu_xxhash INTERFACE)
target_include_directories(whygpu_xxhash SYSTEM INTERFACE ${XXHASH_HEADERS})

# fmt and RE2 are linked in, so that the binary is one file.
find_package(fmt 8 QUIET)
if(NOT fmt_FOUND)
  whygpu_fetch(fmt fmtlib/fmt 9.1.0)
endif()
add_library(whygpu_fmt INTERFACE)
if(CMAKE_BUILD_TYPE MATCHES "Rel" OR CMAKE_CONFIGURATION_TYPES OR CMAKE_CROSSCOMPILING)
  target_link_libraries(whygpu_fmt INTERFACE fmt::fmt-header-only)
else()
  # A build for development saves seconds in each file this way.
  target_link_libraries(whygpu_fmt INTERFACE fmt::fmt)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(RE2 QUIET re2)
endif()
add_library(whygpu_re2 INTERFACE)
if(RE2_FOUND)
  find_library(RE2_ARCHIVE NAMES libre2.a re2 HINTS ${RE2_LIBRARY_DIRS} REQUIRED)
  # Releases after 2023-03 also need Abseil.
  list(REMOVE_ITEM RE2_STATIC_LIBRARIES re2)
  target_include_directories(whygpu_re2 SYSTEM INTERFACE ${RE2_INCLUDE_DIRS})
  target_link_libraries(whygpu_re2 INTERFACE ${RE2_ARCHIVE} ${RE2_STATIC_LIBRARIES} Threads::Threads)
else()
  set(RE2_BUILD_TESTING OFF CACHE BOOL "")
  whygpu_fetch(re2 google/re2 2022-06-01)
  target_link_libraries(whygpu_re2 INTERFACE re2::re2)
endif()

if(WHYGPU_TESTS)
  find_package(GTest 1.11 CONFIG QUIET)
  if(NOT TARGET GTest::gmock)
    set(INSTALL_GTEST OFF CACHE BOOL "")
    whygpu_fetch(googletest google/googletest release-1.12.1)
  endif()
endif()
