tandem_add_test(sycl_test SYCL
  SOURCES queue_test.cpp buffer_test.cpp device_test.cpp image_test.cpp
          program_state_test.cpp reduction_test.cpp stream_test.cpp)
tandem_test_on_vulkan(sycl_test)

find_package(OpenCLHeaders CONFIG REQUIRED)
add_executable(sycl_opencl_interop_test opencl_interop_test.cpp)
tandem_use_sycl(sycl_opencl_interop_test TARGETS spirv)
target_link_libraries(sycl_opencl_interop_test PRIVATE
  GTest::gmock GTest::gtest_main OpenCL::Headers ${CMAKE_DL_LIBS})
tandem_test_on_opencl(sycl_opencl_interop_test)

tandem_add_test(sycl_cuda_interop_test SYCL TARGETS sm_75 SOURCES cuda_interop_test.cpp
                LIBRARIES ${CMAKE_DL_LIBS})

# Also the one program that is compiled as C++17, with its libraries as C++23.
add_executable(sycl_lifetime_test lifetime_test.cpp)
tandem_use_sycl(sycl_lifetime_test)
set_target_properties(sycl_lifetime_test PROPERTIES CXX_STANDARD 17)
target_link_libraries(sycl_lifetime_test PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(sycl_lifetime_test PRIVATE
  FIRST_MODULE="$<TARGET_FILE_NAME:sycl_kernel_module_1>"
  SECOND_MODULE="$<TARGET_FILE_NAME:sycl_kernel_module_2>")
add_test(NAME sycl_lifetime_test COMMAND sycl_lifetime_test)
set_tests_properties(sycl_lifetime_test PROPERTIES LABELS device FAIL_REGULAR_EXPRESSION "[a-z]")
tandem_test_on_vulkan(sycl_lifetime_test)
# The validation layer destroys its own tables at exit, while this program still has work in flight.
set_property(TEST sycl_lifetime_test_on_vulkan APPEND PROPERTY ENVIRONMENT VK_INSTANCE_LAYERS=)

foreach(number 1 2)
  set(module sycl_kernel_module_${number})
  add_library(${module} MODULE kernel_module.cpp)
  tandem_use_sycl(${module})
  target_compile_definitions(${module} PRIVATE MODULE_NUMBER=${number})
  set_target_properties(${module} PROPERTIES
    CXX_STANDARD 23 CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(sycl_lifetime_test ${module})
endforeach()

# The runtime and the CPU's driver are compiled again for each sanitizer, as one file to save time.
file(GLOB watched CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/runtime/*/*.cpp
     ${PROJECT_SOURCE_DIR}/src/driver/basic_*.cpp ${PROJECT_SOURCE_DIR}/src/driver/cpu/*.cpp)
foreach(sanitizer thread address)
  set(name sycl_threads_test_${sanitizer})
  add_library(${name}_runtime OBJECT ${watched})
  target_link_libraries(${name}_runtime PUBLIC tandem_driver)
  target_compile_definitions(${name}_runtime PRIVATE TANDEM_VERSION="${PROJECT_VERSION}")
  target_compile_options(${name}_runtime PUBLIC -O0 -gline-tables-only -fsanitize=${sanitizer})
  target_link_options(${name}_runtime PUBLIC -fsanitize=${sanitizer})
  set_target_properties(${name}_runtime PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  tandem_add_test(${name} SOURCES threads_test.cpp LIBRARIES ${name}_runtime)
  tandem_use_sycl(${name} TARGETS cpu)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TANDEM_DEVICES=cpu)
endforeach()

# As users have it: only the program is compiled for the sanitizer.
add_executable(sycl_threads_test_usual_runtime threads_test.cpp)
tandem_use_sycl(sycl_threads_test_usual_runtime TARGETS cpu)
target_compile_options(sycl_threads_test_usual_runtime PRIVATE -O0 -fsanitize=thread)
target_link_options(sycl_threads_test_usual_runtime PRIVATE -fsanitize=thread)
target_link_libraries(sycl_threads_test_usual_runtime PRIVATE GTest::gmock GTest::gtest_main)
add_test(NAME sycl_threads_test_usual_runtime COMMAND sycl_threads_test_usual_runtime)
set_tests_properties(sycl_threads_test_usual_runtime PROPERTIES ENVIRONMENT TANDEM_DEVICES=cpu)

add_test(NAME sycl_split_headers
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/split_headers_test.py
          ${PROJECT_BINARY_DIR}/bin/tandem++)
