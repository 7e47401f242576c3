# Every weight format that the tile layout can hold.
set(format_list ${PROJECT_SOURCE_DIR}/ggml/format/format.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${format_list})
file(READ ${format_list} formats)
string(REGEX MATCH "tileable_formats =[ \n]*format_list<([^>]*)>" formats "${formats}")
string(REGEX MATCHALL "[a-z0-9_]+" formats "${CMAKE_MATCH_1}")

set(TANDEM_GGML_TUNED_FORMATS "" CACHE STRING "Formats that get tensor-core kernels; empty for all")
set(TANDEM_GGML_TUNED_TARGETS "cpu,sm_75,sm_80,sm_90a" CACHE STRING "Targets of the tensor-core kernels")
if(TANDEM_GGML_TUNED_FORMATS)
  set(formats ${TANDEM_GGML_TUNED_FORMATS})
endif()

set(sources attention.cpp expert_mix.cpp hadamard.cpp head_norms.cpp launch_choice.cpp
            prepare_panels.cpp projection.cpp rotation_terms.cpp router.cpp sort_routes.cpp stream.cpp
            tile_layout.cpp ../dense/attention.cpp ../dense/product.cpp ../dense/row_pass.cpp)
foreach(format IN LISTS formats)
  file(CONFIGURE OUTPUT ${format}.cpp CONTENT [[
#include "kernels/tuned/format_kernels.hpp"

template struct tandem::ggml::tuned::format_kernels<tandem::ggml::@format@>;
]] @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${format}.cpp)
endforeach()

add_library(ggml_tuned_kernels OBJECT ${sources})
target_include_directories(ggml_tuned_kernels PUBLIC ${PROJECT_SOURCE_DIR}/ggml)
list(JOIN formats "," joined)
set_property(SOURCE projection.cpp tile_layout.cpp PROPERTY COMPILE_DEFINITIONS TANDEM_TUNED_FORMATS=${joined})
tandem_use_sycl(ggml_tuned_kernels TARGETS ${TANDEM_GGML_TUNED_TARGETS})
