# Tests link this directly, to run it over devices of their own.
add_library(tandem_runtime OBJECT
  process/fork_guard.cpp
  process/guard.cpp
  process/sweeper.cpp
  process/workers.cpp
  device/context.cpp
  device/device_global.cpp
  device/memory.cpp
  device/oneapi_selector.cpp
  device/relations.cpp
  device/selection.cpp
  operation/kernel.cpp
  operation/native_object.cpp
  operation/operation.cpp
  operation/registry.cpp
  stream/graph.cpp
  stream/profile.cpp
  stream/stream_set.cpp
  stream/timeline.cpp
  stream/trace.cpp
  queue/buffer.cpp
  queue/event.cpp
  queue/queue.cpp
  schedule/dispatch.cpp
  schedule/scheduler.cpp
  schedule/submit.cpp
  schedule/waiting.cpp
  lifetime/closing.cpp
  lifetime/platform.cpp
  entry/interop.cpp
  entry/memory.cpp
  entry/native.cpp
  entry/platform.cpp
  entry/queue.cpp
  entry/retired.cpp)
target_link_libraries(tandem_runtime PUBLIC tandem_driver)
foreach(target tandem_driver tandem_runtime)
  target_compile_options(${target} PRIVATE "SHELL:-include base/thread_sanitizer.hpp")
endforeach()

add_library(tandem SHARED)
target_link_libraries(tandem PUBLIC tandem_headers PRIVATE tandem_runtime)
get_property(c_library GLOBAL PROPERTY tandem_c_library)
tandem_export(tandem exports.map ${c_library})
set_target_properties(tandem PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
tandem_add_portable(tandem)
