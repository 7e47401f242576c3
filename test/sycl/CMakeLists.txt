tandem_add_test(sycl_test SYCL
  SOURCES queue_test.cpp buffer_test.cpp program_state_test.cpp reduction_test.cpp stream_test.cpp)

find_package(OpenCLHeaders CONFIG REQUIRED)
add_executable(sycl_interop_test interop_test.cpp)
tandem_use_sycl(sycl_interop_test TARGETS spirv)
target_link_libraries(sycl_interop_test PRIVATE
  GTest::gmock GTest::gtest_main OpenCL::Headers ${CMAKE_DL_LIBS})
# It has no kernels whose images could be checked.
add_test(NAME sycl_interop_test_on_opencl COMMAND sycl_interop_test)
set_tests_properties(sycl_interop_test_on_opencl PROPERTIES LABELS opencl ENVIRONMENT "${on_opencl}")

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
