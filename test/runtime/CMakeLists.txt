# They have the names of the vendors' drivers, so they lie where only these tests look.
set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
add_library(stand_in_cuda SHARED stand_in/cards.cpp stand_in/kernels.cpp stand_in/memory.cpp
                                 stand_in/streams.cpp)
target_link_libraries(stand_in_cuda PRIVATE tandem_base tandem_headers)
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

add_library(stand_in_hip MODULE stand_in/hip.cpp)
target_link_libraries(stand_in_hip PRIVATE tandem_base tandem_headers)
set_target_properties(stand_in_hip PROPERTIES
  OUTPUT_NAME amdhip64 SUFFIX .so.6 CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

add_library(stand_in_level_zero MODULE stand_in/level_zero/commands.cpp
                                       stand_in/level_zero/devices.cpp)
target_include_directories(stand_in_level_zero SYSTEM PRIVATE ${TANDEM_LEVEL_ZERO_HEADERS})
target_link_libraries(stand_in_level_zero PRIVATE tandem_headers)
set_target_properties(stand_in_level_zero PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

add_library(runtime_test_kernel OBJECT compiled_images.cpp)
tandem_use_sycl(runtime_test_kernel TARGETS spirv,vulkan,gfx90a,gfx1100,gfx11-generic)

tandem_add_test(base_threads_test SOURCES threads_test.cpp LIBRARIES tandem_base)
set_target_properties(base_threads_test PROPERTIES ENABLE_EXPORTS ON)

find_package(zstd CONFIG REQUIRED)
tandem_add_test(runtime_test
  SOURCES cuda_test.cpp every_driver_test.cpp harness.cpp level_zero_tracer.cpp
          machine_test.cpp native_test.cpp other_vendors_test.cpp vulkan_test.cpp
          $<TARGET_OBJECTS:runtime_test_kernel>
  LIBRARIES tandem_runtime stand_in_cuda zstd::libzstd_static)
tandem_precompile_gtest(runtime_test)
target_include_directories(runtime_test SYSTEM PRIVATE ${TANDEM_LEVEL_ZERO_HEADERS})
add_dependencies(runtime_test stand_in_hip stand_in_level_zero weaker_driver_layer)
set(plain_settings TANDEM_MAX_ARCHITECTURE= TANDEM_IMITATE_CARD= TANDEM_PROFILE=)
set(other_vendors *hip*:*level_zero*:other_vendors.*:default_devices.*)
set_tests_properties(runtime_test PROPERTIES ENVIRONMENT
  "LD_LIBRARY_PATH=${stand_in_folder};TANDEM_DEVICES=cuda,cpu;${plain_settings};GTEST_FILTER=-*opencl*:*vulkan*:${other_vendors}")

# Level Zero's validation layer also refuses any function that is newer than Debian 12's driver.
set(other_vendors_settings ${plain_settings}
  LD_LIBRARY_PATH=${stand_in_folder}:${TANDEM_LEVEL_ZERO_PREFIX}/lib
  TANDEM_DEVICES=cuda,hip,level_zero,cpu ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:stand_in_level_zero>
  ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
  ZEL_ENABLE_CERTIFICATION_CHECKER=1 ZEL_CERTIFICATION_CHECKER_VERSION=1.3)
add_test(NAME runtime_test_on_other_vendors COMMAND runtime_test --gtest_filter=${other_vendors})
set_property(TEST runtime_test_on_other_vendors PROPERTY ENVIRONMENT ${other_vendors_settings})
set_property(TEST runtime_test_on_other_vendors PROPERTY FAIL_REGULAR_EXPRESSION "broken rule" Warning)

# Its further checks need level_zero_tracer.cpp, and do not know the log of a failed build. Contexts,
# events, their memory and the queue of buffers' copies and adopted events last as long as the process.
add_test(NAME runtime_test_of_level_zero_lifetimes
         COMMAND runtime_test --gtest_filter=*level_zero*-*failed_build*:*buffers*:*native.*_event*)
set_property(TEST runtime_test_of_level_zero_lifetimes PROPERTY ENVIRONMENT ${other_vendors_settings}
  ZE_ENABLE_TRACING_LAYER=1 ZE_ENABLE_HANDLE_LIFETIME=1 ZEL_ENABLE_EVENTS_CHECKER=1
  ZEL_ENABLE_BASIC_LEAK_CHECKER=1)
set_property(TEST runtime_test_of_level_zero_lifetimes PROPERTY FAIL_REGULAR_EXPRESSION
  "broken rule" Warning "ze(Module|Kernel|CommandList)Destroy = [0-9]+ +---> LEAK")

tandem_test_on_opencl(runtime_test --gtest_filter=*opencl*)
set_property(TEST runtime_test_on_opencl PROPERTY ENVIRONMENT ${opencl_vendors} ${plain_settings}
  LD_LIBRARY_PATH=${stand_in_folder}:${TANDEM_OPENCL_PREFIX}/lib TANDEM_DEVICES=cuda,opencl,cpu)

add_test(NAME runtime_test_on_svm COMMAND runtime_test --gtest_filter=*opencl*)
get_property(opencl_settings TEST runtime_test_on_opencl PROPERTY ENVIRONMENT)
set_property(TEST runtime_test_on_svm PROPERTY ENVIRONMENT ${opencl_settings}
  OPENCL_LAYERS=$<TARGET_FILE:weaker_driver_layer>)

tandem_test_on_vulkan(runtime_test --gtest_filter=*vulkan*-*forked*)
set_property(TEST runtime_test_on_vulkan PROPERTY ENVIRONMENT ${lavapipe} ${plain_settings}
  LD_LIBRARY_PATH=${stand_in_folder}:${vulkan_libraries} TANDEM_DEVICES=cuda,vulkan,cpu
  VK_LAYER_VALIDATE_SYNC=1)

# The validation layer itself hangs when a child of fork exits.
add_test(NAME runtime_test_of_fork_on_vulkan
         COMMAND runtime_test --gtest_filter=*forked*vulkan*:vulkan.commands*)
get_property(vulkan_settings TEST runtime_test_on_vulkan PROPERTY ENVIRONMENT)
set_property(TEST runtime_test_of_fork_on_vulkan PROPERTY ENVIRONMENT ${vulkan_settings}
  VK_INSTANCE_LAYERS=)

# On Hopper and Blackwell the driver makes this code start early.
add_executable(early_layers_for_turing ${PROJECT_SOURCE_DIR}/examples/early_layers.cpp)
tandem_use_sycl(early_layers_for_turing TARGETS cpu,sm_75)
add_test(NAME early_layers_for_turing COMMAND early_layers_for_turing)
set_tests_properties(early_layers_for_turing PROPERTIES LABELS device)

add_test(NAME tandem_command
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py $<TARGET_FILE:tandem_cli>
          ${stand_in_folder} $<TARGET_FILE:example_vector_add>)

# A process can hold two copies of ggml. Distributions compile it with -fno-plt.
add_library(stand_in_backend MODULE stand_in/ggml/backend.cpp)
set(ggml_stand_ins stand_in_backend)
foreach(copy first second)
  add_library(${copy}_ggml SHARED stand_in/ggml/registry.cpp)
  add_library(${copy}_llama MODULE stand_in/ggml/llama.cpp)
  target_compile_options(${copy}_llama PRIVATE -fno-plt)
  target_link_libraries(${copy}_llama PRIVATE ${copy}_ggml)
  list(APPEND ggml_stand_ins ${copy}_ggml ${copy}_llama)
endforeach()
set_target_properties(${ggml_stand_ins} PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
add_test(NAME tandem_run
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/run_test.py $<TARGET_FILE:tandem_cli>
          ${stand_in_folder} $<TARGET_FILE:example_vector_add>)

# Compiling these is the test.
find_path(TANDEM_HIP_HEADERS hip/hip_runtime_api.h PATHS ${deps}/hip/usr/include /opt/rocm/include
          DOC "AMD's headers, with which the HIP driver's own declarations are compared")
if(TANDEM_HIP_HEADERS)
  add_library(hip_declarations OBJECT hip_declarations.cpp)
  target_compile_definitions(hip_declarations PRIVATE __HIP_PLATFORM_AMD__
                                                      __HIP_DISABLE_CPP_FUNCTIONS__)
  target_include_directories(hip_declarations SYSTEM PRIVATE ${TANDEM_HIP_HEADERS})
  target_link_libraries(hip_declarations PRIVATE tandem_base)
endif()

find_path(TANDEM_CUDA_HEADERS cudaTypedefs.h PATHS /usr/local/cuda/include
          DOC "NVIDIA's headers, with which the CUDA driver's own declarations are compared")
if(TANDEM_CUDA_HEADERS)
  add_library(cuda_declarations OBJECT cuda_declarations.cpp)
  target_include_directories(cuda_declarations SYSTEM PRIVATE ${TANDEM_CUDA_HEADERS})
  target_link_libraries(cuda_declarations PRIVATE tandem_base tandem_headers)
endif()
