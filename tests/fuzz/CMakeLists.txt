# `make fuzz` builds these with clang; see README.md in this folder.
add_executable(binary_fuzzer binary_fuzzer.cpp ../support/made_up_elf.cpp)
target_link_libraries(binary_fuzzer PRIVATE whygpu_offload)
add_executable(report_fuzzer report_fuzzer.cpp ../support/fake_frameworks.cpp ../support/fake_gpu.cpp
                             ../support/fake_system.cpp ../support/fake_windows.cpp)
target_link_libraries(report_fuzzer PRIVATE whygpu_report whygpu_manifest whygpu_snapshot whygpu_repair)

foreach(fuzzer binary_fuzzer report_fuzzer)
  target_include_directories(${fuzzer} PRIVATE ..)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  whygpu_warnings(${fuzzer})
endforeach()

# With the sanitizers, optimising these takes longer than the runs do.
foreach(target system os loader cuda installations solve secrets inspect snapshot logs rules remedy repair report)
  target_compile_options(whygpu_${target} PRIVATE -O0)
endforeach()
target_compile_options(report_fuzzer PRIVATE -O0)
