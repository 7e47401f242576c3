set(TANDEM_RANDOM_KERNELS "1;40" CACHE STRING "The first seed and the number of random kernels")

set(generator ${CMAKE_CURRENT_SOURCE_DIR}/write_random_kernels.py)
add_custom_command(OUTPUT random_kernels.hpp
  COMMAND ${TANDEM_PYTHON} ${generator} ${TANDEM_RANDOM_KERNELS} random_kernels.hpp
  DEPENDS ${generator})
add_library(thread_reference STATIC thread_reference.cpp random_kernels.hpp)
target_include_directories(thread_reference PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(thread_reference PRIVATE -O0)

tandem_add_test(cpu_lowering_test SYCL TARGETS ${opencl_test_targets}
                SOURCES addition_test.cpp barrier_test.cpp noinline_test.cpp random_kernel_test.cpp
                        sub_group_part_test.cpp warp_test.cpp
                LIBRARIES thread_reference)
tandem_test_on_opencl(cpu_lowering_test)
tandem_test_on_vulkan(cpu_lowering_test)

# Unoptimised kernels take another path through the CPU's lowering, and the same one for a GPU.
tandem_add_test(cpu_lowering_debug_test SYCL TARGETS cpu
                SOURCES barrier_test.cpp random_kernel_test.cpp sub_group_part_test.cpp warp_test.cpp
                LIBRARIES thread_reference)
target_compile_options(cpu_lowering_debug_test PRIVATE -O0 -g)
set_tests_properties(cpu_lowering_debug_test PROPERTIES LABELS "" ENVIRONMENT TANDEM_DEVICES=cpu)

tandem_add_test(cpu_device_test SYCL TARGETS cpu SOURCES cpu_device_test.cpp lane_loop_test.cpp)
set_tests_properties(cpu_device_test PROPERTIES LABELS "" ENVIRONMENT TANDEM_DEVICES=cpu)

tandem_test_on_older_processors(cpu_lowering_test)
tandem_test_on_older_processors(cpu_device_test)

tandem_add_test(dot_product_test SOURCES dot_product_test.cpp)
tandem_use_sycl(dot_product_test TARGETS cpu)
set_tests_properties(dot_product_test PROPERTIES ENVIRONMENT TANDEM_DEVICES=cpu)
