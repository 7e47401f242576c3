find_package(GTest REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)

set(TANDEM_OLD_PTXAS ${deps}/old_ptxas/nvidia/cuda_nvcc/bin/ptxas CACHE FILEPATH
    "NVIDIA's PTX assembler of CUDA 12, which still knows Pascal and Volta")
set(TANDEM_NVDISASM ${deps}/nvdisasm/nvidia/cu13/bin/nvdisasm CACHE FILEPATH "NVIDIA's disassembler")

# A GoogleTest program. With SYCL it holds kernels and runs on the default device, and the label
# "device" has it packed for machines with a GPU.
#   tandem_add_test(name [SYCL] [TARGETS cpu,sm_90a] SOURCES ... [LIBRARIES ...])
function(tandem_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SYCL TARGETS "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
  if(arg_SYCL)
    tandem_use_sycl(${name} TARGETS "${arg_TARGETS}")
    set_tests_properties(${name} PROPERTIES LABELS device)
  endif()
endfunction()

# For a program of many files that are no SYCL.
function(tandem_precompile_gtest name)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h>)
endfunction()

# Runs a program whose targets include spirv once more, on OpenCL.
#   tandem_test_on_opencl(target [ARGUMENT...])
set(opencl_test_targets cpu,sm_75,spirv,vulkan)
set(opencl_vendors OCL_ICD_VENDORS=${TANDEM_OPENCL_PREFIX}/etc/OpenCL/vendors)
set(on_opencl TANDEM_DEVICES=opencl ${opencl_vendors} LD_LIBRARY_PATH=${TANDEM_OPENCL_PREFIX}/lib)
function(tandem_test_on_opencl target)
  add_test(NAME ${target}_on_opencl COMMAND ${target} ${ARGN})
  set_tests_properties(${target}_on_opencl PROPERTIES LABELS opencl ENVIRONMENT "${on_opencl}")
  set_property(GLOBAL APPEND PROPERTY tandem_opencl_programs $<TARGET_FILE:${target}>)
endfunction()

# Debian's are older than cooperative matrices.
set(recent_spirv_tools PATH=path_list_prepend:${TANDEM_VULKAN_PREFIX}/bin)

# Runs a program whose targets include vulkan once more, on lavapipe under the validation layer.
# The stand-in of test/vulkan makes it look like a card.
#   tandem_test_on_vulkan(target [ARGUMENT...])
set(vulkan_libraries ${PROJECT_BINARY_DIR}/test/vulkan:${TANDEM_VULKAN_PREFIX}/lib)
set(lavapipe GALLIVM_PERF=nopt MESA_SHADER_CACHE_DISABLE=1
  VK_DRIVER_FILES=${TANDEM_VULKAN_PREFIX}/share/vulkan/icd.d
  VK_LAYER_PATH=${TANDEM_VULKAN_PREFIX}/share/vulkan/explicit_layer.d
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_CHECK_SHADERS_CACHING=0)
function(tandem_test_on_vulkan target)
  add_test(NAME ${target}_on_vulkan COMMAND ${target} ${ARGN})
  add_dependencies(${target} stand_in_vulkan)
  set_tests_properties(${target}_on_vulkan PROPERTIES LABELS vulkan
    ENVIRONMENT "TANDEM_DEVICES=vulkan;LD_LIBRARY_PATH=${vulkan_libraries};${lavapipe}"
    FAIL_REGULAR_EXPRESSION "Validation Error")
endfunction()

# A program holds code for three instruction sets, and picks the latest by itself.
function(tandem_test_on_older_processors target)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    foreach(level x86-64 x86-64-v3)
      add_test(NAME ${target}_on_${level} COMMAND ${target} ${ARGN})
      set_tests_properties(${target}_on_${level} PROPERTIES
                           ENVIRONMENT "TANDEM_DEVICES=cpu;TANDEM_MAX_ARCHITECTURE=${level}")
    endforeach()
  endif()
endfunction()

add_subdirectory(abi)
add_subdirectory(acceptance)
add_subdirectory(compiler)
add_subdirectory(cpu_lowering)
add_subdirectory(extensions)
add_subdirectory(ggml)
add_subdirectory(ggml_plan)
add_subdirectory(kernel_library)
add_subdirectory(oneapi)
add_subdirectory(package)
add_subdirectory(runtime)
add_subdirectory(sycl)
add_subdirectory(spirv) # after all that run on OpenCL
add_subdirectory(tools)
add_subdirectory(vulkan)
