include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# The decisions, which tests can drive without a host or a device.
add_library(ggml_planner OBJECT
  host/plan_cache.cpp
  host/settings.cpp
  host/weight_layouts.cpp
  plan/dataflow.cpp
  plan/draft.cpp
  plan/fuse_attention.cpp
  plan/fuse_norm.cpp
  plan/fuse_projection.cpp
  plan/graph.cpp
  plan/operation.cpp
  plan/plan.cpp
  plan/projection_match.cpp
  plan/select_arithmetic.cpp
  plan/select_movement.cpp
  plan/select_products.cpp)
target_include_directories(ggml_planner INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
