# A user's project, which the tests copy and build in each way of finding Tandem.
cmake_minimum_required(VERSION 3.21)
project(User CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(TANDEM_URL)
  include(FetchContent)
  FetchContent_Declare(Tandem GIT_REPOSITORY ${TANDEM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Tandem)
elseif(NOT CMAKE_CXX_COMPILER MATCHES "tandem\\+\\+$")
  find_package(Tandem 0.1 REQUIRED)
endif()

add_library(scale STATIC scale.cpp)
add_library(scale_twice SHARED scale_twice.cpp)
target_link_libraries(scale_twice scale)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE scale scale_twice)
install(TARGETS program scale_twice)

if(COMMAND add_sycl_to_target)
  add_sycl_to_target(TARGET scale SOURCES scale.cpp)
  add_sycl_to_target(TARGET scale_twice)
  add_sycl_to_target(TARGET scale_twice TARGETS cpu sm_80) # the later call stands
endif()
