tandem_add_test(ggml_plan_test
  SOURCES
    caches_test.cpp
    fusion_test.cpp
    graph_builder.cpp
    manual_test.cpp
    selection_test.cpp
    symbolic_run.cpp
  LIBRARIES ggml_planner ggml_tuned_kernels tandem)
set_property(SOURCE manual_test.cpp
  PROPERTY COMPILE_DEFINITIONS TANDEM_GGML_MANUAL="${PROJECT_SOURCE_DIR}/docs/ggml.md")
