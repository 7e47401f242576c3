# These programs spend their time in ggml and in the backend, and -O2 would double their build.
add_compile_options(-O1)

add_library(ggml_test_support STATIC tandem_backend.cpp tensor_data.cpp)
target_link_libraries(ggml_test_support PUBLIC llama_libraries PRIVATE tandem tandem_headers)
if(TARGET ggml-tandem)
  add_dependencies(ggml_test_support ggml-tandem)
endif()

tandem_add_test(ggml_operations
  SOURCES attention_test.cpp chains_test.cpp comparison.cpp data_movement_test.cpp
          experts_test.cpp full_size_test.cpp hard_inputs_test.cpp llama_graphs.cpp products_test.cpp
          row_operations_test.cpp scenario.cpp
  LIBRARIES ggml_test_support)
set_tests_properties(ggml_operations PROPERTIES LABELS device)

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
