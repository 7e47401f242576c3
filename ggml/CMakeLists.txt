set(TANDEM_GGML_TARGETS "cpu,sm_60,sm_75,spirv,vulkan" CACHE STRING
    "The targets that the ggml backend's generic kernels are compiled for")

include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(kernels)
set(ggml_kernels ggml_fused_kernels ggml_generic_kernels ggml_portable_kernels ggml_tuned_kernels)
set(ggml_kernels ${ggml_kernels} PARENT_SCOPE)

# The decisions, which tests can drive without a host or a device.
add_library(ggml_planner OBJECT
  host/ledger.cpp
  host/plan_cache.cpp
  host/settings.cpp
  host/version.cpp
  host/weight_layouts.cpp
  plan/absorb.cpp
  plan/allocate.cpp
  plan/best_groups.cpp
  plan/chain.cpp
  plan/compile_rows.cpp
  plan/debts.cpp
  plan/forecast.cpp
  plan/epilogues.cpp
  plan/fuse.cpp
  plan/generic/select_arithmetic.cpp
  plan/generic/select_matmuls.cpp
  plan/generic/select_movement.cpp
  plan/generic/select_placement.cpp
  plan/generic/select_rows.cpp
  plan/generic/select_scans.cpp
  plan/generic/select_training.cpp
  plan/generic/select_windows.cpp
  plan/graph.cpp
  plan/head_prologues.cpp
  plan/interleave.cpp
  plan/listed_caches.cpp
  plan/lower.cpp
  plan/lower_attention.cpp
  plan/lower_images.cpp
  plan/lower_matmul.cpp
  plan/lower_rows.cpp
  plan/operation.cpp
  plan/plan.cpp
  plan/prologues.cpp
  plan/rewrite.cpp
  plan/row_compiler.cpp
  plan/row_ops.cpp
  plan/schedule.cpp
  plan/step_length.cpp
  plan/strides.cpp
  plan/task.cpp
  plan/values.cpp
  plan/variants.cpp
  program/assemble.cpp
  program/assemble_instructions.cpp
  program/assemble_pipeline.cpp
  program/assemble_top_k.cpp)
target_include_directories(ggml_planner INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ggml_planner PUBLIC tandem_base)

add_library(ggml_host OBJECT
  host/backend.cpp
  host/buffers.cpp
  host/device.cpp
  host/device_queue.cpp
  host/engine.cpp
  host/host_library.cpp
  host/import.cpp
  host/lazy_memory.cpp
  host/registry.cpp
  host/run_report.cpp
  host/self_test.cpp
  host/uploader.cpp)
target_link_libraries(ggml_host PRIVATE tandem_base tandem_headers)

add_library(ggml-tandem MODULE)
target_link_libraries(ggml-tandem PRIVATE ${ggml_kernels} ggml_host ggml_planner)
tandem_export(ggml-tandem host/exports.map)
if(WIN32)
  # ggml loads it in a way that would not look for another DLL beside it.
  target_link_libraries(ggml-tandem PRIVATE tandem_runtime)
else()
  target_link_libraries(ggml-tandem PRIVATE tandem)
  target_link_options(ggml-tandem PRIVATE LINKER:-z,defs)
endif()
tandem_add_portable(ggml-tandem)
