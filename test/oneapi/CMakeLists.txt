tandem_add_test(oneapi_test SYCL TARGETS ${opencl_test_targets}
  SOURCES commands_test.cpp complex_test.cpp fourier_test.cpp group_load_store_test.cpp
          joint_matrix_test.cpp kernel_properties_test.cpp random_test.cpp)
tandem_add_test(blas_test SYCL TARGETS cpu,sm_75 SOURCES blas_test.cpp)
foreach(name oneapi_test blas_test)
  target_include_directories(${name} PRIVATE ../sycl)
endforeach()
tandem_test_on_opencl(oneapi_test)
tandem_test_on_vulkan(oneapi_test)
