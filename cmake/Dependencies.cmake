# The libraries that the product is built from: tandem_zstd, and the headers of tandem_vendor_headers
# and tandem_command_headers.
add_library(tandem_vendor_headers INTERFACE)
add_library(tandem_command_headers INTERFACE)

if(NOT CMAKE_CROSSCOMPILING)
  find_package(zstd CONFIG REQUIRED)
  add_library(tandem_zstd INTERFACE)
  target_link_libraries(tandem_zstd INTERFACE zstd::libzstd_static)

  find_package(OpenCLHeaders CONFIG REQUIRED)
  find_package(SPIRV-Headers CONFIG REQUIRED)
  find_path(TANDEM_LEVEL_ZERO_HEADERS level_zero/ze_api.h REQUIRED
            PATHS ${PROJECT_SOURCE_DIR}/.deps/level_zero_headers/usr/include)
  find_path(TANDEM_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
  target_include_directories(tandem_vendor_headers SYSTEM INTERFACE ${TANDEM_LEVEL_ZERO_HEADERS}
                                                                    ${TANDEM_VULKAN_HEADERS})
  target_link_libraries(tandem_vendor_headers INTERFACE OpenCL::Headers SPIRV-Headers::SPIRV-Headers)

  find_package(CLI11 CONFIG REQUIRED)
  find_package(nlohmann_json CONFIG REQUIRED)
  target_link_libraries(tandem_command_headers INTERFACE CLI11::CLI11 nlohmann_json::nlohmann_json)
  return()
endif()

set(TANDEM_ZSTD_SOURCE ${PROJECT_SOURCE_DIR}/.deps/zstd CACHE PATH "Holds zstd as one file, zstd.c")
add_library(tandem_zstd STATIC ${TANDEM_ZSTD_SOURCE}/zstd.c)
target_include_directories(tandem_zstd SYSTEM PUBLIC ${TANDEM_ZSTD_SOURCE})
target_compile_options(tandem_zstd PRIVATE -w -O1 -ffunction-sections -fvisibility=hidden)

# This machine's copies of these suit any system, but the C library's headers lie beside them.
set(borrowed ${PROJECT_BINARY_DIR}/borrowed_headers)
file(MAKE_DIRECTORY ${borrowed})
foreach(name CL CLI level_zero nlohmann spirv vk_video vulkan)
  file(CREATE_LINK /usr/include/${name} ${borrowed}/${name} SYMBOLIC)
endforeach()
foreach(target tandem_vendor_headers tandem_command_headers)
  target_include_directories(${target} SYSTEM INTERFACE ${borrowed})
endforeach()
