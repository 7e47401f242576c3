tandem_add_test(extensions_test SYCL TARGETS cpu,sm_60,sm_75,sm_80,sm_90a
  SOURCES tiles_test.cpp words_and_copies_test.cpp)
target_include_directories(extensions_test PRIVATE ../kernel_library)

tandem_add_test(native_tile_test SYCL TARGETS cpu,sm_60,sm_75,spirv,vulkan,amdgcn
  SOURCES native_tile_test.cpp)
target_include_directories(native_tile_test PRIVATE ../kernel_library)
tandem_test_on_vulkan(native_tile_test)
add_test(NAME matrix_code
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/matrix_code_test.py $<TARGET_FILE:tandem_cli>
          $<TARGET_FILE:native_tile_test>)
set_tests_properties(matrix_code PROPERTIES ENVIRONMENT_MODIFICATION ${recent_spirv_tools})
