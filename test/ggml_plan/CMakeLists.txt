tandem_add_test(ggml_plan_test
  SOURCES
    caches_test.cpp
    fusion_test.cpp
    graph_builder.cpp
    selection_test.cpp
    symbolic_run.cpp
  LIBRARIES ggml_planner ggml_tuned_kernels tandem)
