# It has the name of NVIDIA's driver, so it lies where only these tests look.
set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
add_library(stand_in_cuda SHARED stand_in/cards.cpp stand_in/kernels.cpp stand_in/memory.cpp
                                 stand_in/streams.cpp)
target_link_libraries(stand_in_cuda PRIVATE tandem_base tandem_headers)
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

add_library(runtime_test_kernel OBJECT spirv_image.cpp)
tandem_use_sycl(runtime_test_kernel TARGETS spirv)

find_package(zstd CONFIG REQUIRED)
tandem_add_test(runtime_test
  SOURCES cuda_test.cpp every_driver_test.cpp harness.cpp machine_test.cpp
          ${PROJECT_SOURCE_DIR}/src/cli/command/cards.cpp $<TARGET_OBJECTS:runtime_test_kernel>
  LIBRARIES tandem_runtime stand_in_cuda zstd::libzstd_static)
set(plain_settings TANDEM_MAX_ARCHITECTURE= TANDEM_PROFILE=)
set_tests_properties(runtime_test PROPERTIES ENVIRONMENT
  "LD_LIBRARY_PATH=${stand_in_folder};TANDEM_DEVICES=;${plain_settings};GTEST_FILTER=-*opencl*")
tandem_test_on_opencl(runtime_test --gtest_filter=*opencl*)
set_property(TEST runtime_test_on_opencl PROPERTY ENVIRONMENT ${opencl_vendors} ${plain_settings}
  LD_LIBRARY_PATH=${stand_in_folder}:${TANDEM_OPENCL_PREFIX}/lib TANDEM_DEVICES=cuda,opencl,cpu)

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
