# The one file with kernels.
add_library(tandem_cli_self_test OBJECT self_test.cpp)
target_include_directories(tandem_cli_self_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
# ROCm before 6.4 loads no generic code, so the usual processors of that time are named too.
set(older_amd gfx906,gfx908,gfx942,gfx1030,gfx1100,gfx1101,gfx1102)
tandem_use_sycl(tandem_cli_self_test
                TARGETS cpu,sm_60,sm_75,spirv,vulkan,amdgcn,gfx9-generic,gfx10-1-generic,${older_amd})

add_library(tandem_cli_code OBJECT
  backend_checks.cpp colour.cpp completion.cpp devices.cpp doctor.cpp inspect.cpp main.cpp
  profile.cpp run.cpp run_report.cpp table.cpp)
target_compile_definitions(tandem_cli_code PRIVATE TANDEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tandem_cli_code PRIVATE tandem_command_headers tandem_image)
if(CMAKE_CROSSCOMPILING)
  target_sources(tandem_cli_code PRIVATE spirv_text_absent.cpp)
else()
  find_package(SPIRV-Tools CONFIG REQUIRED)
  target_sources(tandem_cli_code PRIVATE spirv_text.cpp)
  target_link_libraries(tandem_cli_code PRIVATE SPIRV-Tools-static)
endif()
# It spends no time in its own code, and its two header-only libraries are slow to optimise.
target_compile_options(tandem_cli_code PRIVATE -O1)

add_executable(tandem_cli)
set_target_properties(tandem_cli PROPERTIES OUTPUT_NAME tandem)
target_link_libraries(tandem_cli PRIVATE tandem tandem_cli_code tandem_cli_self_test)
tandem_add_portable(tandem_cli)
