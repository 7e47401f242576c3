target_sources(tandem_compiler PRIVATE
  simd/uniformity.cpp
  target/cpu/collectives.cpp
  target/cpu/cut.cpp
  target/cpu/debug_variables.cpp
  target/cpu/group_function.cpp
  target/cpu/item_function.cpp
  target/cpu/live_state.cpp
  target/cpu/lower.cpp
  target/cpu/portable_builtins.cpp
  target/cpu/tuning.cpp)
