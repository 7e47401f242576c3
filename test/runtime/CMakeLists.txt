# It has the name of NVIDIA's driver, so it lies where only these tests look.
set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
add_library(stand_in_cuda SHARED stand_in/cards.cpp stand_in/kernels.cpp stand_in/memory.cpp
                                 stand_in/streams.cpp)
target_link_libraries(stand_in_cuda PRIVATE tandem_base tandem_headers)
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

find_package(zstd CONFIG REQUIRED)
tandem_add_test(runtime_test
  SOURCES cuda_test.cpp every_driver_test.cpp harness.cpp machine_test.cpp
          ${PROJECT_SOURCE_DIR}/src/cli/command/cards.cpp
  LIBRARIES tandem_runtime stand_in_cuda zstd::libzstd_static)
set_tests_properties(runtime_test PROPERTIES ENVIRONMENT
  "LD_LIBRARY_PATH=${stand_in_folder};TANDEM_DEVICES=;TANDEM_MAX_ARCHITECTURE=;TANDEM_PROFILE=")

add_test(NAME tandem_command
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py $<TARGET_FILE:tandem_cli>
          ${stand_in_folder} $<TARGET_FILE:example_vector_add>)

# Compiling this is the test.
find_path(TANDEM_CUDA_HEADERS cudaTypedefs.h PATHS /usr/local/cuda/include
          DOC "NVIDIA's headers, with which the CUDA driver's own declarations are compared")
if(TANDEM_CUDA_HEADERS)
  add_library(cuda_declarations OBJECT cuda_declarations.cpp)
  target_include_directories(cuda_declarations SYSTEM PRIVATE ${TANDEM_CUDA_HEADERS})
  target_link_libraries(cuda_declarations PRIVATE tandem_base tandem_headers)
endif()
