# The library for other programs: whygpu::whygpu, and its C interface as the shared library whygpu::c.
# It is `runtime` and the layers that it uses, less what starts processes, compiled for size and to go into shared libraries too.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

foreach(layer base cuda binary system system/os loader installations runtime)
  whygpu_sources(sources ${PROJECT_SOURCE_DIR}/src/${layer})
  if(layer STREQUAL system/os)
    list(FILTER sources INCLUDE REGEX "_(system|api|binaries|hardware|process|shared_library)\\.cpp$")
  endif()
  list(FILTER sources EXCLUDE REGEX "/probe_[a-z_]*\\.cpp$")
  get_filename_component(group ${layer} NAME)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  list(APPEND library_sources ${sources})
endforeach()
set(c_interface ${PROJECT_SOURCE_DIR}/src/runtime/c_interface.cpp)
set_source_files_properties(${c_interface} PROPERTIES UNITY_GROUP c)

add_library(whygpu_library STATIC ${library_sources})
add_library(whygpu::whygpu ALIAS whygpu_library)
set_target_properties(whygpu_library PROPERTIES OUTPUT_NAME whygpu EXPORT_NAME whygpu POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
if(WIN32)
  set(system_libraries advapi32 ntdll setupapi shell32)
else()
  set(system_libraries ${CMAKE_DL_LIBS})
endif()
target_link_libraries(whygpu_library PRIVATE ${system_libraries} Threads::Threads)
target_compile_features(whygpu_library INTERFACE cxx_std_17)

add_library(whygpu_c SHARED ${c_interface})
add_library(whygpu::c ALIAS whygpu_c)
set_target_properties(whygpu_c PROPERTIES EXPORT_NAME c SOVERSION 1 VISIBILITY_INLINES_HIDDEN ON
                      WINDOWS_EXPORT_ALL_SYMBOLS ON)
target_link_libraries(whygpu_c PRIVATE whygpu_library)
if(NOT MSVC)
  target_link_options(whygpu_c PRIVATE LINKER:--exclude-libs,ALL $<$<BOOL:${MINGW}>:-static>)
endif()

# Making the tables takes toml++, so a build of the library alone reads the copies in data/generated.
set(kept_tables ${PROJECT_SOURCE_DIR}/data/generated)
foreach(target whygpu_library whygpu_c)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src
                             PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} PRIVATE $<IF:$<BOOL:${WHYGPU_PROGRAM}>,${table_root},${kept_tables}>)
  if(NOT MSVC)
    # At -Os, GCC 12 takes the value of an empty std::optional for one that is read.
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  endif()
  whygpu_warnings(${target})
  # The layers list the same sources for clang-tidy.
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

if(WHYGPU_PROGRAM)
  add_dependencies(whygpu_library whygpu_table_headers)
  file(GLOB names RELATIVE ${kept_tables} ${kept_tables}/data/*.h)
  add_custom_target(keep_tables COMMAND ${CMAKE_COMMAND} -E copy ${names} ${kept_tables}/data
                    WORKING_DIRECTORY ${table_root} DEPENDS whygpu_table_headers)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/whygpu)
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM system_libraries PREPEND -l)
list(JOIN system_libraries " " pc_libraries)
configure_file(${CMAKE_CURRENT_LIST_DIR}/whygpu.pc.in whygpu.pc @ONLY)
write_basic_package_version_file(whygpuConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# A project that takes whygpu in with add_subdirectory builds only what it links, and installs nothing of it.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(whygpu_c PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
install(TARGETS whygpu_library whygpu_c EXPORT whygpuTargets COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/whygpu TYPE INCLUDE COMPONENT library)
install(EXPORT whygpuTargets NAMESPACE whygpu:: DESTINATION ${package_folder} COMPONENT library)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/whygpuConfig.cmake ${PROJECT_BINARY_DIR}/whygpuConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/whygpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
