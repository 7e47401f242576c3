tandem_add_test(extensions_test SYCL TARGETS cpu,sm_60,sm_75,sm_80,sm_90a
  SOURCES tiles_test.cpp words_and_copies_test.cpp)
target_include_directories(extensions_test PRIVATE ../kernel_library)

tandem_add_test(native_tile_test SYCL TARGETS cpu,sm_60,sm_75,spirv,vulkan,amdgcn
  SOURCES native_tile_test.cpp)
target_include_directories(native_tile_test PRIVATE ../kernel_library)
tandem_test_on_vulkan(native_tile_test)
