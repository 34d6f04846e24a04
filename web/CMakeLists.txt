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
set_source_files_properties(${hot_sources} TARGET_DIRECTORY whygpu_logs PROPERTIES COMPILE_OPTIONS -Os)

# The code that destroys locals as an exception passes would be a tenth of the site. Without it bad input leaks a little
# memory, but a `catch` does nothing either. So each file with one joins the page's own, which keep that code and are
# linked first. `manifest` keeps it too, since it throws for every log that is tried as a requirements file.
foreach(layer cli inspect installations loader logs packaging remedy report rocm rules snapshot solve)
  get_target_property(sources whygpu_${layer} SOURCES)
  foreach(source ${sources})
    file(STRINGS ${source} handlers REGEX "catch \\(")
    if(handlers)
      list(REMOVE_ITEM sources ${source})
      target_sources(whygpu_page PRIVATE ${source})
    endif()
  endforeach()
  set_target_properties(whygpu_${layer} PROPERTIES SOURCES "${sources}")
  target_compile_options(whygpu_${layer} PRIVATE -fignore-exceptions)
endforeach()

add_executable(engine fast_memchr.cpp)
target_compile_options(engine PRIVATE -O2 -fno-lto -fno-builtin)
target_link_libraries(engine PRIVATE whygpu_page)
target_link_options(engine PRIVATE --no-entry -sENVIRONMENT=worker -sMODULARIZE -sEXPORT_NAME=startEngine
                    -sEXPORTED_FUNCTIONS=_whygpu_answer -sEXPORTED_RUNTIME_METHODS=FS,ccall -sFORCE_FILESYSTEM
                    -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sDYNAMIC_EXECUTION=0 -Wno-version-check --profiling-funcs)
# Like functions side by side compress better. Their names are kept for this, and then dropped.
set(features bulk-memory exception-handling nontrapping-float-to-int sign-ext simd)
list(TRANSFORM features PREPEND --enable-)
add_custom_command(TARGET engine POST_BUILD COMMAND $ENV{EM_BINARYEN_ROOT}/bin/wasm-opt ${features}
                   --reorder-functions-by-name --strip-debug engine.wasm -o engine.wasm)
