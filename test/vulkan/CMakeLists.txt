find_package(SPIRV-Headers CONFIG REQUIRED)
add_library(stand_in_vulkan MODULE stand_in_loader.cpp)
target_compile_definitions(stand_in_vulkan PRIVATE
  REAL_LOADER="${TANDEM_VULKAN_PREFIX}/lib/libvulkan.so.1")
target_include_directories(stand_in_vulkan SYSTEM PRIVATE ${TANDEM_VULKAN_HEADERS})
target_link_libraries(stand_in_vulkan PRIVATE tandem_base SPIRV-Headers::SPIRV-Headers)
set_target_properties(stand_in_vulkan PROPERTIES OUTPUT_NAME vulkan SUFFIX .so.1
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# With the question mark, a kernel that Vulkan cannot hold stops no build.
add_executable(vulkan_test arithmetic_test.cpp extensions_test.cpp kernels_test.cpp)
target_link_libraries(vulkan_test PRIVATE GTest::gmock GTest::gtest_main)
tandem_use_sycl(vulkan_test TARGETS cpu,vulkan?)
tandem_test_on_vulkan(vulkan_test)

get_property(settings TEST vulkan_test_on_vulkan PROPERTY ENVIRONMENT)
foreach(kind weak exporting software)
  add_test(NAME vulkan_test_on_${kind}_device COMMAND vulkan_test)
  set_tests_properties(vulkan_test_on_${kind}_device PROPERTIES LABELS vulkan
    ENVIRONMENT "${settings};STAND_IN_VULKAN=${kind}" FAIL_REGULAR_EXPRESSION "Validation Error")
endforeach()

add_test(NAME vulkan_discovery
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/discovery_test.py $<TARGET_FILE:tandem_cli>)
set_tests_properties(vulkan_discovery PROPERTIES LABELS vulkan ENVIRONMENT "${settings}")
