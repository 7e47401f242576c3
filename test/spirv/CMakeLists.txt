add_executable(spirv_lowering_test lowering_test.cpp)
target_link_libraries(spirv_lowering_test PRIVATE GTest::gmock GTest::gtest_main)
tandem_use_sycl(spirv_lowering_test TARGETS spirv,vulkan)
tandem_test_on_opencl(spirv_lowering_test)
tandem_test_on_vulkan(spirv_lowering_test)

add_executable(spirv_lockstep_test lockstep_test.cpp)
target_link_libraries(spirv_lockstep_test PRIVATE GTest::gmock GTest::gtest_main)
tandem_use_sycl(spirv_lockstep_test TARGETS spirv)
tandem_test_on_opencl(spirv_lockstep_test)
add_dependencies(spirv_lockstep_test weaker_driver_layer)
set_property(TEST spirv_lockstep_test_on_opencl APPEND PROPERTY ENVIRONMENT
  OPENCL_LAYERS=$<TARGET_FILE:weaker_driver_layer>)

get_property(programs GLOBAL PROPERTY tandem_opencl_programs)
add_test(NAME gpu_images
  COMMAND ${TANDEM_PYTHON} ${PROJECT_SOURCE_DIR}/test/runtime/check_images.py
          $<TARGET_FILE:tandem_cli> $<TARGET_FILE:tandem_cli> ${programs}
          $<TARGET_FILE:native_tile_test>)
set_tests_properties(gpu_images PROPERTIES ENVIRONMENT_MODIFICATION ${recent_spirv_tools})

find_package(OpenCLHeaders CONFIG REQUIRED)
add_library(stand_in_opencl MODULE stand_in_driver.cpp)
add_library(weaker_driver_layer MODULE weaker_driver_layer.cpp)
foreach(library stand_in_opencl weaker_driver_layer)
  target_link_libraries(${library} PRIVATE OpenCL::Headers)
  set_target_properties(${library} PROPERTIES
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
add_test(NAME discovery
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/discovery_test.py $<TARGET_FILE:tandem_cli>
          ${TANDEM_OPENCL_PREFIX} $<TARGET_FILE:stand_in_opencl> $<TARGET_FILE:device_selection>
          $<TARGET_FILE:stand_in_level_zero> ${TANDEM_LEVEL_ZERO_PREFIX} $<TARGET_FILE:stand_in_hip>)
