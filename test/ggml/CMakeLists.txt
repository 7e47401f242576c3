# These programs spend their time in ggml and in the backend, and -O2 would double their build.
add_compile_options(-O1)

add_library(ggml_test_support STATIC tandem_backend.cpp tensor_data.cpp)
target_link_libraries(ggml_test_support PUBLIC llama_libraries PRIVATE tandem tandem_headers)
add_dependencies(ggml_test_support ggml-tandem)

tandem_add_test(ggml_operations
  SOURCES attention_test.cpp chains_test.cpp comparison.cpp data_movement_test.cpp devices_test.cpp
          experts_test.cpp full_size_test.cpp hard_inputs_test.cpp images_test.cpp llama_graphs.cpp
          pictures_test.cpp products_test.cpp random_pictures_test.cpp recurrences_test.cpp
          row_operations_test.cpp scenario.cpp training_test.cpp
  LIBRARIES ggml_test_support)
set_tests_properties(ggml_operations PROPERTIES LABELS device)
tandem_test_on_older_processors(ggml_operations --gtest_filter=-*full_size*)

# Left to itself, the CPU device takes neither the tuned kernels nor the forms that the general ones
# have on a GPU, and a GPU takes the general ones only for what the tuned ones turn down.
foreach(kernels general tuned)
  add_test(NAME ggml_operations_${kernels} COMMAND ggml_operations --gtest_filter=-*full_size*)
  set_tests_properties(ggml_operations_${kernels}
    PROPERTIES ENVIRONMENT "TANDEM_GGML_KERNELS=${kernels};TANDEM_GGML_OFFLOAD=1")
endforeach()
set_tests_properties(ggml_operations_general PROPERTIES LABELS device)

# Products and attention are left out, as Intel's runtime takes minutes to compile them.
if(TANDEM_GGML_TARGETS MATCHES spirv)
  add_test(NAME ggml_operations_on_opencl COMMAND ggml_operations
           --gtest_filter=copies.*:get_rows.*:set_rows.*:rows.*:elements.*:faults.tensors*:pictures.a_buffer*)
  set_tests_properties(ggml_operations_on_opencl PROPERTIES
    LABELS opencl FAIL_REGULAR_EXPRESSION SKIPPED
    ENVIRONMENT "${on_opencl};CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE=128MB")
  set_property(GLOBAL APPEND PROPERTY tandem_opencl_programs $<TARGET_FILE:ggml-tandem>)
endif()

add_test(NAME ggml_two_drivers COMMAND ggml_operations --gtest_filter=two_devices.*)
set_tests_properties(ggml_two_drivers PROPERTIES
  LABELS opencl FAIL_REGULAR_EXPRESSION SKIPPED ENVIRONMENT
  "TANDEM_DEVICES=cpu,opencl;${opencl_vendors};LD_LIBRARY_PATH=${TANDEM_OPENCL_PREFIX}/lib")

add_test(NAME ggml_gpu_code
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/gpu_code_test.py $<TARGET_FILE:tandem_cli>
          ${TANDEM_PTXAS} $<TARGET_FILE:ggml-tandem>)

add_executable(compare_logits compare_logits.cpp model_run.cpp)
target_link_libraries(compare_logits PRIVATE ggml_test_support)

# Writes a synthetic model and compares its logits, with flash attention on and off.
function(add_model_tests shape quant limit)
  set(name ${shape}_${quant})
  set(model ${PROJECT_BINARY_DIR}/models/${shape}-${quant}.gguf)
  add_test(NAME write_model_${name}
    COMMAND ${TANDEM_PYTHON} ${PROJECT_SOURCE_DIR}/tools/synthetic_gguf.py
            --ggml ${llama_link}/lib/libggml-base.so --shape ${shape} --quant ${quant} ${model})
  set_tests_properties(write_model_${name} PROPERTIES LABELS device FIXTURES_SETUP ${name})
  foreach(flash on off)
    add_test(NAME logits_${name}_flash_${flash}
      COMMAND compare_logits ${model} --flash ${flash} --limit ${limit})
    set_tests_properties(logits_${name}_flash_${flash}
      PROPERTIES LABELS device FIXTURES_REQUIRED ${name})
  endforeach()
endfunction()

add_model_tests(tiny f32 1e-4)
add_model_tests(tiny f16 1e-4)
add_model_tests(tiny q4_0 3e-3)
add_model_tests(tiny q8_0 3e-3)
add_model_tests(tiny q4_k_m 3e-3)
add_model_tests(odd f32 1e-4)
add_model_tests(odd f16 1e-4)
add_model_tests(tiny-moe q4_k_m 3e-3)

foreach(architecture mamba2 qwen35 rwkv7)
  set(model ${PROJECT_BINARY_DIR}/models/${architecture}-f16.gguf)
  add_test(NAME write_model_${architecture}
    COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/recurrent_model.py ${architecture} ${model})
  set_tests_properties(write_model_${architecture} PROPERTIES FIXTURES_SETUP ${architecture}_f16)
  add_test(NAME logits_${architecture} COMMAND compare_logits ${model} --limit 1e-4)
  set_tests_properties(logits_${architecture} PROPERTIES FIXTURES_REQUIRED ${architecture}_f16)
endforeach()

# As above, with the tuned kernels on whichever device there is.
function(add_tuned_model_test name shape quant)
  add_test(NAME ${name}
    COMMAND compare_logits ${PROJECT_BINARY_DIR}/models/${shape}-${quant}.gguf ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "TANDEM_GGML_KERNELS=tuned;TANDEM_GGML_PLAN=1" FIXTURES_REQUIRED ${shape}_${quant})
endfunction()

foreach(shape tiny tiny-moe)
  add_tuned_model_test(logits_${shape}_tuned ${shape} q4_k_m --prompt 12 --decode 3 --limit 3e-3)
endforeach()
add_tuned_model_test(logits_offloaded tiny-moe q4_k_m --layers 2 --prompt 32 --decode 1 --limit 3e-3)
set_property(TEST logits_offloaded APPEND PROPERTY ENVIRONMENT TANDEM_GGML_OFFLOAD=1)
add_tuned_model_test(logits_qwen35_tuned qwen35 f16 --prompt 12 --decode 3 --limit 3e-3)

# The graph that llama.cpp itself builds, where the planner's tests use an imitation.
string(JOIN " -> [^\n]*\n +[0-9]+\\. " five_steps
  "projection: RMS_NORM MUL MUL_MAT ROPE MUL_MAT MUL_MAT ROPE SET_ROWS SET_ROWS"
  "attention: FLASH_ATTN_EXT"
  "projection: MUL_MAT ADD"
  "projection: RMS_NORM MUL MUL_MAT MUL_MAT SWIGLU"
  "projection: MUL_MAT ADD -> l_out-1 .256, ")
foreach(tokens 1 9)
  set(name llama_layer_is_five_steps_by_${tokens})
  add_tuned_model_test(${name} tiny q4_k_m --prompt ${tokens} --decode 1)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${five_steps}${tokens},")
endforeach()

add_test(NAME llama_server
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/server_test.py ${llama_link}/bin/llama-server
          $<TARGET_FILE:ggml-tandem> ${PROJECT_BINARY_DIR}/models/tiny-f16.gguf
          ${PROJECT_BINARY_DIR}/models/tiny-moe-q4_k_m.gguf)
set_tests_properties(llama_server PROPERTIES FIXTURES_REQUIRED "tiny_f16;tiny-moe_q4_k_m")
