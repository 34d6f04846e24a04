# What whygpu.exe needs beyond the portable build. It is one file that imports only DLLs of Windows itself.
enable_language(RC)
target_sources(whygpu PRIVATE src/system/os/windows.rc)
target_link_libraries(whygpu_os PUBLIC advapi32 ntdll setupapi shell32)
if(MSVC)
  target_link_options(whygpu PRIVATE /MANIFEST:NO)
else()
  target_link_options(whygpu PRIVATE -static -s)
endif()
