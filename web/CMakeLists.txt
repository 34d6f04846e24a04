# Any compiler can compile the page's C++, so every test build does. Only Emscripten links it.
add_library(whygpu_page OBJECT answer.cpp browser_system.cpp)
target_include_directories(whygpu_page PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(whygpu_page PUBLIC whygpu_cli)
whygpu_warnings(whygpu_page)
if(NOT EMSCRIPTEN)
  return()
endif()

# The rest is compiled for size, but each byte of a log passes through these.
set(hot_sources scanner.cpp squeeze.cpp routine_lines.cpp)
list(TRANSFORM hot_sources PREPEND ${PROJECT_SOURCE_DIR}/src/logs/)
set_source_files_properties(${hot_sources} TARGET_DIRECTORY whygpu_logs PROPERTIES COMPILE_OPTIONS -O2)

# The code that destroys locals as an exception passes is a large part of the site. Without it, bad input leaks a little
# memory, and a `catch` does nothing. So it is left out only of these layers, and only while they catch nothing.
foreach(layer installations loader logs remedy report rocm rules solve)
  get_target_property(sources whygpu_${layer} SOURCES)
  execute_process(COMMAND grep -q "catch (" ${sources} RESULT_VARIABLE has_no_catch)
  target_compile_options(whygpu_${layer} PRIVATE $<$<EQUAL:${has_no_catch},1>:-fignore-exceptions>)
endforeach()

add_executable(engine fast_memchr.cpp)
target_compile_options(engine PRIVATE -O2 -fno-lto -fno-builtin)
target_link_libraries(engine PRIVATE whygpu_page)
target_link_options(engine PRIVATE --no-entry -sENVIRONMENT=worker -sMODULARIZE -sEXPORT_NAME=startEngine
                    -sEXPORTED_FUNCTIONS=_whygpu_answer -sEXPORTED_RUNTIME_METHODS=FS,ccall -sFORCE_FILESYSTEM
                    -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sDYNAMIC_EXECUTION=0 -Wno-version-check --profiling-funcs)
