# Value types need no device. Their test is C++17, the oldest language that the headers serve.
tandem_add_test(value_types_test SOURCES value_types_test.cpp LIBRARIES tandem_headers)
set_target_properties(value_types_test PROPERTIES CXX_STANDARD 17)

tandem_add_test(math_test SYCL SOURCES math_test.cpp)
tandem_add_test(group_test SYCL SOURCES group_test.cpp)
tandem_add_test(memory_test SYCL SOURCES memory_test.cpp)

add_test(NAME kernel_library_gpu_code
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/gpu_code_test.py $<TARGET_FILE:tandem_cli>
          ${TANDEM_PTXAS} $<TARGET_FILE_DIR:memory_test>)
