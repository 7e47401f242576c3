find_package(zstd CONFIG REQUIRED)
find_package(OpenCLHeaders CONFIG REQUIRED)

# Reads kernel images, for the drivers and for `tandem inspect`.
add_library(tandem_image STATIC image.cpp)
target_link_libraries(tandem_image PUBLIC tandem_base tandem_headers PRIVATE zstd::libzstd_static)

add_library(tandem_driver STATIC
  architecture_limit.cpp
  drivers.cpp
  group_shape.cpp
  host_transfer.cpp
  cpu/device.cpp
  cpu/pool.cpp
  cpu/program.cpp
  cpu/stream.cpp
  cpu/task.cpp
  cuda/api.cpp
  cuda/context.cpp
  cuda/device.cpp
  cuda/marker.cpp
  cuda/program.cpp
  cuda/stream.cpp
  cuda/transfer.cpp
  opencl/api.cpp
  opencl/context.cpp
  opencl/device.cpp
  opencl/discovery.cpp
  opencl/program.cpp
  opencl/stream.cpp)
target_compile_definitions(tandem_driver PRIVATE TANDEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tandem_driver PUBLIC tandem_base tandem_headers
                                    PRIVATE tandem_image OpenCL::Headers)
