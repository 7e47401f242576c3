cmake_minimum_required(VERSION 3.25)
project(Tandem VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "SYCL 2020 on stock clang, for CPUs and GPUs")

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
  return()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra)

option(TANDEM_BUILD_TESTS "Build the tests, benchmarks and examples" ON)

include(cmake/Sycl.cmake)

add_subdirectory(src/base)
add_subdirectory(src/driver)
add_subdirectory(src/runtime)
add_subdirectory(src/compiler)
add_subdirectory(src/cli)
add_subdirectory(ggml)

include(cmake/Install.cmake)
include(cmake/Packages.cmake)

if(TANDEM_BUILD_TESTS)
  include(cmake/TestDependencies.cmake)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
