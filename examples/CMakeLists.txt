add_executable(device_query device_query.cpp)
target_link_libraries(device_query PRIVATE whygpu::whygpu)
whygpu_warnings(device_query)

find_package(Eigen3 3.3 QUIET NO_MODULE)
if(NOT Eigen3_FOUND)
  message(STATUS "Eigen is not installed, so the example wals is left out")
  return()
endif()

add_executable(wals wals/main.cpp)
target_link_libraries(wals PRIVATE whygpu::whygpu Eigen3::Eigen)
whygpu_warnings(wals)
add_dependencies(programs wals)
