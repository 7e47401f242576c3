# These programs spend their time in ggml and in the backend, and -O2 would double their build.
add_compile_options(-O1)

add_library(ggml_test_support STATIC tandem_backend.cpp tensor_data.cpp)
target_include_directories(ggml_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ggml_test_support PUBLIC llama_libraries PRIVATE tandem tandem_headers)
add_dependencies(ggml_test_support ggml-tandem)

file(GLOB operation_tests CONFIGURE_DEPENDS *_test.cpp random_*.cpp)
list(REMOVE_DUPLICATES operation_tests)
tandem_add_test(ggml_operations
  SOURCES ${operation_tests} comparison.cpp llama_graphs.cpp scenario.cpp
  LIBRARIES ggml_test_support)
target_precompile_headers(ggml_operations PRIVATE <gtest/gtest.h> <cmath> <functional> <random>)
set_tests_properties(ggml_operations PROPERTIES LABELS device)
tandem_test_on_older_processors(ggml_operations --gtest_filter=-*full_size*)

# Left to itself, the CPU device takes neither the tuned kernels nor the forms that the general ones
# have on a GPU, and a GPU takes the general ones only for what the tuned ones turn down.
foreach(kernels general portable fused tuned)
  add_test(NAME ggml_operations_${kernels} COMMAND ggml_operations --gtest_filter=-*full_size*)
  set_tests_properties(ggml_operations_${kernels}
    PROPERTIES ENVIRONMENT "TANDEM_GGML_KERNELS=${kernels};TANDEM_GGML_OFFLOAD=1")
endforeach()
set_tests_properties(ggml_operations_general ggml_operations_portable ggml_operations_fused
  PROPERTIES LABELS device)

# Cards with less local memory take other shapes of the tuned kernels.
foreach(card sm_75 sm_89)
  add_test(NAME ggml_operations_as_${card}
    COMMAND ggml_operations --gtest_filter=matmuls.*:every_format.*:experts.*:attention.*-*full_size*)
  set_tests_properties(ggml_operations_as_${card} PROPERTIES
    ENVIRONMENT "TANDEM_DEVICES=cpu;TANDEM_GGML_KERNELS=tuned;TANDEM_IMITATE_CARD=${card}")
endforeach()

# With many units, integer matvecs choose and sum their experts.
add_test(NAME ggml_operations_as_v100
  COMMAND ggml_operations --gtest_filter=experts.*:random_layers.of_experts-*full_size*)
set_tests_properties(ggml_operations_as_v100 PROPERTIES
  ENVIRONMENT "TANDEM_DEVICES=cpu;TANDEM_GGML_KERNELS=fused;TANDEM_IMITATE_CARD=v100")

add_test(NAME ggml_operations_with_native_tiles COMMAND ggml_operations --gtest_filter=-*full_size*)
set_tests_properties(ggml_operations_with_native_tiles PROPERTIES
  ENVIRONMENT "TANDEM_DEVICES=cpu;TANDEM_GGML_KERNELS=fused;TANDEM_GGML_MATRIX_UNITS=1;TANDEM_GGML_OFFLOAD=1")

# Products and attention are left out, as Intel's runtime takes minutes to compile them.
if(TANDEM_GGML_TARGETS MATCHES spirv)
  add_test(NAME ggml_operations_on_opencl COMMAND ggml_operations
           --gtest_filter=copies.*:get_rows.*:set_rows.*:rows.*:elements.*:faults.tensors*:diffusion.a_buffer*)
  set_tests_properties(ggml_operations_on_opencl PROPERTIES
    LABELS opencl FAIL_REGULAR_EXPRESSION SKIPPED
    ENVIRONMENT "${on_opencl};CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE=128MB")
  set_property(GLOBAL APPEND PROPERTY tandem_opencl_programs $<TARGET_FILE:ggml-tandem>)
endif()

# lavapipe takes seconds to compile each kernel, so the rest of the suite runs there by hand.
if(TANDEM_GGML_TARGETS MATCHES vulkan)
  tandem_test_on_vulkan(ggml_operations --gtest_filter=integer_matmuls.take_every*:tiled_attention.*)
  set_property(TEST ggml_operations_on_vulkan APPEND PROPERTY ENVIRONMENT TANDEM_GGML_KERNELS=portable)
  get_property(settings TEST ggml_operations_on_vulkan PROPERTY ENVIRONMENT)
  add_test(NAME ggml_cooperative_matrices COMMAND ggml_operations --gtest_filter=native_*)
  set_tests_properties(ggml_cooperative_matrices PROPERTIES LABELS vulkan ENVIRONMENT "${settings}"
    FAIL_REGULAR_EXPRESSION "Validation Error;are left out;kernels\n")
  add_test(NAME ggml_without_faulty_matrix_units
    COMMAND ggml_operations --gtest_filter=native_attention.passes*)
  set_tests_properties(ggml_without_faulty_matrix_units PROPERTIES LABELS vulkan
    ENVIRONMENT "${settings};STAND_IN_VULKAN=weak"
    PASS_REGULAR_EXPRESSION "are left out: they gave a wrong product.*PASSED  . 1 test")
  set_property(TEST ggml_operations_on_vulkan APPEND PROPERTY ENVIRONMENT TANDEM_GGML_MATRIX_UNITS=0)
endif()

add_test(NAME ggml_two_drivers COMMAND ggml_operations --gtest_filter=two_devices.*)
set_tests_properties(ggml_two_drivers PROPERTIES
  LABELS opencl FAIL_REGULAR_EXPRESSION SKIPPED ENVIRONMENT
  "TANDEM_DEVICES=cpu,opencl;${opencl_vendors};LD_LIBRARY_PATH=${TANDEM_OPENCL_PREFIX}/lib")

add_test(NAME ggml_gpu_code
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/gpu_code_test.py $<TARGET_FILE:tandem_cli>
          ${TANDEM_PTXAS} ${TANDEM_OLD_PTXAS} ${TANDEM_NVDISASM} $<TARGET_FILE:ggml-tandem>)
set_tests_properties(ggml_gpu_code PROPERTIES ENVIRONMENT_MODIFICATION ${recent_spirv_tools})

# One library serves every host. Each of these programs is compiled against its own ggml.
foreach(age oldest newest)
  set(prefix ${TANDEM_OLD_HOSTS}/${age})
  add_executable(ggml_${age}_0x_host hosts/host_test.cpp)
  target_include_directories(ggml_${age}_0x_host SYSTEM PRIVATE ${prefix}/include)
  foreach(name ggml ggml-cpu ggml-base)
    target_link_libraries(ggml_${age}_0x_host PRIVATE ${prefix}/lib/lib${name}.so)
  endforeach()
  # A packaged ggml may need a newer libstdc++ than the linker sees. It lies on the run path.
  target_link_options(ggml_${age}_0x_host PRIVATE LINKER:--allow-shlib-undefined)
  add_dependencies(ggml_${age}_0x_host ggml-tandem)
  foreach(kernels general tuned)
    set(test ggml_${age}_0x_host_${kernels})
    add_test(NAME ${test} COMMAND ggml_${age}_0x_host $<TARGET_FILE:ggml-tandem>)
    set_tests_properties(${test} PROPERTIES ENVIRONMENT TANDEM_GGML_KERNELS=${kernels})
  endforeach()
endforeach()

add_executable(compare_logits compare_logits.cpp model_run.cpp)
target_link_libraries(compare_logits PRIVATE ggml_test_support)

set(zoo ${PROJECT_SOURCE_DIR}/tools/model_zoo.py)
set(models ${PROJECT_BINARY_DIR}/models)

# The fixture NAME writes models/NAME.gguf.
#   add_model(name MODEL [OPTION of model_zoo.py...])
function(add_model name model)
  add_test(NAME write_model_${name}
    COMMAND ${TANDEM_PYTHON} ${zoo} ${model} ${models}/${name}.gguf --tiny ${ARGN})
  set_tests_properties(write_model_${name} PROPERTIES LABELS device FIXTURES_SETUP ${name})
endfunction()

# Compares a model's logits with those of ggml's CPU backend, with flash attention on and off.
function(add_logits_tests name limit)
  foreach(flash on off)
    add_test(NAME logits_${name}_flash_${flash}
      COMMAND compare_logits ${models}/${name}.gguf --flash ${flash} --limit ${limit})
    set_tests_properties(logits_${name}_flash_${flash}
      PROPERTIES LABELS device FIXTURES_REQUIRED ${name})
  endforeach()
endfunction()

# The same with the tuned kernels, for which the CPU device emulates tensor cores slowly.
function(add_tuned_logits_test test name)
  add_test(NAME ${test} COMMAND compare_logits ${models}/${name}.gguf ${ARGN})
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "TANDEM_GGML_KERNELS=tuned;TANDEM_GGML_PLAN=1" FIXTURES_REQUIRED ${name})
endfunction()

# `layers` is the fewest that have one of each kind. ggml's CPU backend rounds the activations of
# quantised matmuls to eight bits, which sets the limit: higher where that changes a token's experts.
function(add_zoo_tests model layers limit)
  add_model(${model} ${model})
  add_logits_tests(${model} ${limit})
  add_model(${model}_shallow ${model} --layers ${layers})
  add_tuned_logits_test(logits_${model}_tuned ${model}_shallow --prompt 12 --decode 2 --limit ${limit})
endfunction()

add_zoo_tests(llama-8b 2 3e-3)
add_zoo_tests(llama-1b 2 3e-3)
add_zoo_tests(phi3 2 3e-3)
add_zoo_tests(starcoder2-7b 2 3e-3)
add_zoo_tests(qwen3-8b 2 3e-3)
add_zoo_tests(qwen3-30b-a3b 2 3e-3)
add_zoo_tests(gemma3-12b 6 3e-3)
add_zoo_tests(gemma4-e4b 6 3e-3)
add_zoo_tests(gemma4-26b-a4b 6 1e-2)
add_zoo_tests(gemma4-31b 6 3e-3)
add_zoo_tests(gpt-oss-20b 2 1e-2)
add_zoo_tests(qwen3.6-27b 4 3e-3)
add_zoo_tests(qwen3.5-35b-a3b 4 3e-3)
add_zoo_tests(glm-4.7-flash 2 2e-2)
add_zoo_tests(nemotron-3-nano-30b 6 3e-3)
add_zoo_tests(mamba2-2.7b 2 3e-3)
add_zoo_tests(rwkv7-2.9b 2 3e-3)
add_zoo_tests(width-896 2 3e-3)
add_zoo_tests(width-3584 2 3e-3)
add_zoo_tests(width-5120 2 3e-3)

function(add_type_tests model quant limit)
  add_model(${model}_${quant} ${model} --quant ${quant})
  add_logits_tests(${model}_${quant} ${limit})
endfunction()

add_type_tests(toy f32 1e-4)
add_type_tests(toy f16 1e-4)
add_type_tests(toy q4_0 3e-3)
add_type_tests(toy q8_0 3e-3)
add_type_tests(odd f32 1e-4)
add_type_tests(odd f16 1e-4)
add_type_tests(toy-moe q4_k_m 3e-3)
# Without quantisation's noise, a small fault in a recurrence shows.
add_type_tests(mamba2-2.7b f16 1e-4)
add_type_tests(qwen3.6-27b f16 1e-4)
add_type_tests(rwkv7-2.9b f16 1e-4)

# Likewise for the models whose limit is higher. A GPU's rounding could change their experts.
foreach(model gemma4-26b-a4b gpt-oss-20b glm-4.7-flash)
  add_model(${model}_f16 ${model} --quant f16)
  add_test(NAME logits_${model}_f16
    COMMAND compare_logits ${models}/${model}_f16.gguf --prompt 20 --decode 3 --limit 1e-4)
  set_tests_properties(logits_${model}_f16
    PROPERTIES ENVIRONMENT TANDEM_DEVICES=cpu FIXTURES_REQUIRED ${model}_f16)
  set_tests_properties(write_model_${model}_f16 PROPERTIES LABELS "")
endforeach()

foreach(kernels portable fused)
  foreach(model llama-8b qwen3.5-35b-a3b)
    add_test(NAME logits_${model}_${kernels}
      COMMAND compare_logits ${models}/${model}_shallow.gguf --prompt 40 --decode 2 --limit 3e-3)
    set_tests_properties(logits_${model}_${kernels} PROPERTIES
      ENVIRONMENT TANDEM_GGML_KERNELS=${kernels} FIXTURES_REQUIRED ${model}_shallow)
  endforeach()
endforeach()

add_test(NAME logits_with_native_tiles
  COMMAND compare_logits ${models}/llama-8b_shallow.gguf --prompt 40 --decode 2 --limit 3e-3)
set_tests_properties(logits_with_native_tiles PROPERTIES FIXTURES_REQUIRED llama-8b_shallow
  ENVIRONMENT "TANDEM_DEVICES=cpu;TANDEM_GGML_KERNELS=fused;TANDEM_GGML_MATRIX_UNITS=1")

add_tuned_logits_test(logits_offloaded toy-moe_q4_k_m --layers 2 --prompt 32 --decode 1 --limit 3e-3)
set_property(TEST logits_offloaded APPEND PROPERTY ENVIRONMENT TANDEM_GGML_OFFLOAD=1)

add_test(NAME step_counts
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/step_count_test.py
          ${llama_link}/bin/llama-perplexity $<TARGET_FILE:ggml-tandem> ${zoo})

if(TANDEM_GGML_TARGETS MATCHES sm_60)
  set(served llama-8b qwen3-30b-a3b gemma4-26b-a4b gpt-oss-20b qwen3.5-35b-a3b glm-4.7-flash
             nemotron-3-nano-30b)
  list(TRANSFORM served APPEND _shallow)
  list(TRANSFORM served REPLACE .+ ${models}/\\0.gguf OUTPUT_VARIABLE files)
  add_test(NAME ggml_compiles_ahead
    COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/compile_ahead_test.py $<TARGET_FILE:tandem_cli>
            ${llama_link}/bin/llama-batched-bench $<TARGET_FILE_DIR:stand_in_cuda> ${files})
  set_tests_properties(ggml_compiles_ahead PROPERTIES FIXTURES_REQUIRED "${served}")

  add_executable(plan_diffusion plan_diffusion.cpp scenario.cpp)
  target_link_libraries(plan_diffusion PRIVATE ggml_test_support)
  add_test(NAME ggml_on_each_card
    COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/each_card_test.py $<TARGET_FILE:tandem_cli>
            $<TARGET_FILE:ggml-tandem> $<TARGET_FILE_DIR:stand_in_cuda> ${llama_link}/bin/llama-bench ${zoo}
            $<TARGET_FILE:plan_diffusion> ${TANDEM_PTXAS} ${TANDEM_OLD_PTXAS})
endif()

add_model(toy_adapter toy --lora)
add_test(NAME llama_server
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/server_test.py ${llama_link}/bin/llama-server
          $<TARGET_FILE:ggml-tandem> ${models}/toy_f16.gguf ${models}/toy_adapter.gguf
          ${models}/toy-moe_q4_k_m.gguf)
set_tests_properties(llama_server PROPERTIES
  LABELS device FIXTURES_REQUIRED "toy_f16;toy_adapter;toy-moe_q4_k_m")

add_test(NAME llama_imatrix
  COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/imatrix_test.py
          ${llama_link}/bin/llama-imatrix $<TARGET_FILE:ggml-tandem> ${models}/phi3_shallow.gguf)
set_tests_properties(llama_imatrix PROPERTIES LABELS device FIXTURES_REQUIRED phi3_shallow)
