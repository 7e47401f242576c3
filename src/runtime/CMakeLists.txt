# Tests link this directly, to run it over devices of their own.
add_library(tandem_runtime OBJECT
  buffer.cpp
  context.cpp
  device_global.cpp
  device_selection.cpp
  dispatch.cpp
  entry_memory.cpp
  entry_native.cpp
  entry_platform.cpp
  entry_queue.cpp
  event.cpp
  fork_guard.cpp
  graph.cpp
  guard.cpp
  interop.cpp
  kernel.cpp
  memory.cpp
  native_object.cpp
  oneapi_selector.cpp
  operation.cpp
  platform.cpp
  process_exit.cpp
  profile.cpp
  queue.cpp
  scheduler.cpp
  sweeper.cpp
  timeline.cpp
  trace.cpp
  workers.cpp)
target_link_libraries(tandem_runtime PUBLIC tandem_driver)

add_library(tandem SHARED)
target_link_libraries(tandem PUBLIC tandem_headers PRIVATE tandem_runtime)
# Its threads outlive dlclose, so it is never unloaded.
target_link_options(tandem PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(tandem PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
