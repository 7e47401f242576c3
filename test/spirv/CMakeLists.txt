add_executable(spirv_lowering_test lowering_test.cpp)
target_link_libraries(spirv_lowering_test PRIVATE GTest::gmock GTest::gtest_main)
tandem_use_sycl(spirv_lowering_test TARGETS spirv)
tandem_test_on_opencl(spirv_lowering_test)

get_property(programs GLOBAL PROPERTY tandem_opencl_programs)
add_test(NAME gpu_images
  COMMAND ${TANDEM_PYTHON} ${PROJECT_SOURCE_DIR}/test/runtime/check_images.py
          $<TARGET_FILE:tandem_cli> $<TARGET_FILE:tandem_cli> ${programs})

find_package(OpenCLHeaders CONFIG REQUIRED)
add_library(stand_in_opencl MODULE stand_in_driver.cpp)
add_library(without_usm_layer MODULE without_usm_layer.cpp)
foreach(library stand_in_opencl without_usm_layer)
  target_link_libraries(${library} PRIVATE OpenCL::Headers)
  set_target_properties(${library} PROPERTIES
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
add_test(NAME discovery
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/discovery_test.py $<TARGET_FILE:tandem_cli>
          ${TANDEM_OPENCL_PREFIX} $<TARGET_FILE:stand_in_opencl> $<TARGET_FILE:device_selection>
          $<TARGET_FILE:stand_in_level_zero> ${TANDEM_LEVEL_ZERO_PREFIX} $<TARGET_FILE:stand_in_hip>)
