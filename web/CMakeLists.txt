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

add_executable(engine fast_memchr.cpp)
target_compile_options(engine PRIVATE -O2 -fno-lto -fno-builtin)
target_link_libraries(engine PRIVATE whygpu_page)
target_link_options(engine PRIVATE --no-entry -sENVIRONMENT=worker -sMODULARIZE -sEXPORT_NAME=startEngine
                    -sEXPORTED_FUNCTIONS=_whygpu_answer -sEXPORTED_RUNTIME_METHODS=FS,ccall -sFORCE_FILESYSTEM
                    -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sDYNAMIC_EXECUTION=0 -Wno-version-check)
