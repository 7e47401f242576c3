set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples/bin)

# Each checks its own result. The prefix leaves the plain names to the tests.
function(add_example name)
  add_executable(example_${name} ${name}.cpp)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  tandem_use_sycl(example_${name} ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES LABELS device)
endfunction()

add_example(dense_product TARGETS cpu,sm_75,sm_90a)
add_example(early_layers TARGETS cpu,sm_75,sm_90)
add_example(graph_replay)
add_example(matrix_tiles TARGETS cpu,sm_75,sm_80)
add_example(reduction)
add_example(tiled_product)
add_example(vector_add)
