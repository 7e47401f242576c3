set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)

add_executable(kernels kernels/arithmetic.cpp kernels/bandwidth.cpp kernels/groups.cpp
                       kernels/main.cpp kernels/submission.cpp)
tandem_use_sycl(kernels)

add_executable(versus_cuda versus_cuda/main.cpp versus_cuda/raw_cuda.cpp)
tandem_use_sycl(versus_cuda)
target_link_libraries(versus_cuda PRIVATE ${CMAKE_DL_LIBS})

find_program(TANDEM_NVCC nvcc DOC "Builds the CUDA peer of the triad benchmark, and nothing else")
if(TANDEM_NVCC)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/versus_cuda/triad_reference.cu)
  set(peer ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/triad_reference.fatbin)
  add_custom_command(OUTPUT ${peer} DEPENDS ${source} VERBATIM
    COMMAND ${TANDEM_NVCC} -O3 -arch=all-major -fatbin ${source} -o ${peer})
  add_custom_target(triad_reference DEPENDS ${peer})
  add_dependencies(versus_cuda triad_reference)
endif()

add_executable(gemm EXCLUDE_FROM_ALL gemm.cpp)
tandem_use_sycl(gemm)

add_executable(planning planning.cpp)
target_link_libraries(planning PRIVATE
  ${ggml_kernels} ggml_graph_builder ggml_planner tandem)

add_executable(attention attention.cpp)
target_link_libraries(attention PRIVATE ggml_test_support)

add_custom_target(benchmarks)
add_dependencies(benchmarks attention gemm kernels planning versus_cuda)
