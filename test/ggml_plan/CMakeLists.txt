# Optimising would only lengthen the build.
add_compile_options(-O0)

add_library(ggml_graph_builder OBJECT graph_builder.cpp)
target_include_directories(ggml_graph_builder INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ggml_graph_builder PRIVATE ggml_planner)

tandem_add_test(ggml_plan_test
  SOURCES
    caches_test.cpp
    cards_test.cpp
    fusion_test.cpp
    images_test.cpp
    ledger_test.cpp
    manual_test.cpp
    memory_test.cpp
    newer_ops_test.cpp
    prologues_test.cpp
    selection_test.cpp
  LIBRARIES ${ggml_kernels} ggml_graph_builder ggml_planner tandem tandem_headers)
set_property(SOURCE manual_test.cpp
  PROPERTY COMPILE_DEFINITIONS TANDEM_GGML_MANUAL="${PROJECT_SOURCE_DIR}/docs/ggml.md")
tandem_precompile_gtest(ggml_plan_test)
