if(MSVC)
  # The older preprocessor misreads a raw string that is a macro's argument. One file for a whole layer passes the usual
  # limits on sections, and the tables pass those on constant expressions.
  add_compile_options(/utf-8 /Zc:preprocessor /Zc:__cplusplus /bigobj /constexpr:steps10000000)
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
  if(WHYGPU_PROGRAM)
    # whygpu.exe must start where the Visual C++ runtime is missing: that is one of the faults it names.
    set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
  endif()
endif()

function(whygpu_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 $<$<BOOL:${WHYGPU_WERROR}>:/WX>)
  else()
    # Designated initialisers leave fields at their defaults on purpose. GCC 12 reports false overlaps in std::string.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${WHYGPU_WERROR}>:-Werror>)
  endif()
endfunction()

# Lists a folder's sources. In a folder named `os`, those named linux_* or windows_* are built only for that system.
function(whygpu_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT folder MATCHES "/os$")
    list(FILTER sources EXCLUDE REGEX "/os/[^/]*$")
  elseif(EMSCRIPTEN)
    # web/browser_system.cpp takes its place.
    set(sources "")
  elseif(WIN32)
    list(FILTER sources EXCLUDE REGEX "/linux_[^/]*$")
  else()
    list(FILTER sources EXCLUDE REGEX "/windows_[^/]*$")
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# whygpu_layer(NAME [FOLDER folder] [USES layer...] [LIBRARIES target...]) makes src/NAME the target whygpu_NAME.
# Its include path holds only its own headers and those of the layers that it names, so no other header compiles in it.
function(whygpu_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" FOLDER "USES;LIBRARIES")
  if(NOT layer_FOLDER)
    set(layer_FOLDER ${name})
  endif()
  set(folder ${PROJECT_SOURCE_DIR}/src/${layer_FOLDER})

  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${folder}/*.h)
  if(NOT name STREQUAL os)
    list(FILTER headers EXCLUDE REGEX "/os/")
  endif()
  foreach(header ${headers})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers/${name}/${header}
         CONTENT "#include \"${PROJECT_SOURCE_DIR}/src/${header}\"\n")
  endforeach()

  list(TRANSFORM layer_USES PREPEND whygpu_ OUTPUT_VARIABLE used_targets)
  whygpu_sources(sources ${folder})
  if(NOT sources)
    add_library(whygpu_${name} INTERFACE)
    target_link_libraries(whygpu_${name} INTERFACE ${used_targets} ${layer_LIBRARIES})
    return()
  endif()
  add_library(whygpu_${name} STATIC ${sources})
  target_link_libraries(whygpu_${name} PUBLIC ${used_targets} ${layer_LIBRARIES})
  foreach(visible ${name} ${layer_USES})
    target_include_directories(whygpu_${name} PRIVATE ${PROJECT_BINARY_DIR}/layers/${visible})
  endforeach()
  whygpu_warnings(whygpu_${name})
endfunction()
