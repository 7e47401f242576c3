add_library(ggml_generic_kernels OBJECT
  attention/generic.cpp
  generic/algebra.cpp
  generic/elementwise.cpp
  generic/group_norm.cpp
  generic/matmul.cpp
  generic/matmul_serial.cpp
  generic/movement.cpp
  generic/placement.cpp
  generic/rope.cpp
  generic/rows.cpp
  generic/sorting.cpp
  generic/training.cpp
  generic/windows.cpp
  scan/generic.cpp)
tandem_use_sycl(ggml_generic_kernels TARGETS ${TANDEM_GGML_TARGETS})

# Every weight format that the packed layout can hold.
set(format_list ${PROJECT_SOURCE_DIR}/ggml/format/format.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${format_list})
file(READ ${format_list} formats)
string(REGEX MATCH "packable_formats =[ \n]*format_list<([^>]*)>" formats "${formats}")
string(REGEX MATCHALL "[a-z0-9_]+" formats "${CMAKE_MATCH_1}")

set(TANDEM_GGML_TUNED_FORMATS "" CACHE STRING "Formats that get tensor-core kernels; empty for all")
set(TANDEM_GGML_TUNED_TARGETS "cpu,sm_75,sm_80,sm_90a" CACHE STRING "Targets of the tensor-core kernels")
if(TANDEM_GGML_TUNED_FORMATS)
  set(formats ${TANDEM_GGML_TUNED_FORMATS} q4_k) # whose kernels also serve q6_k
  list(REMOVE_DUPLICATES formats)
endif()

set(sources
  ../tile/packed_layout.cpp
  ../tile/stream.cpp
  attention/attention.cpp
  attention/decode.cpp
  attention/launch_choice.cpp
  attention/prefill.cpp
  attention/unmasked.cpp
  matmul/direct.cpp
  matmul/dot.cpp
  matmul/f16_matmul.cpp
  matmul/filters.cpp
  matmul/launch_choice.cpp
  matmul/matmul.cpp
  matmul/plain_matmul.cpp
  matmul/write_shared_tiles.cpp
  matmul/sort_routes.cpp
  matmul/unpack_rows.cpp
  row/interpreter.cpp
  row/pipeline.cpp
  row/row_pass.cpp
  row/top_k.cpp
  scan/register_scan.cpp)
foreach(format IN LISTS formats)
  file(CONFIGURE OUTPUT ${format}.cpp CONTENT [[
#include "kernels/matmul/format_kernels.hpp"

template struct tandem::ggml::tuned::format_kernels<tandem::ggml::@format@>;
]] @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${format}.cpp)
endforeach()

add_library(ggml_tuned_kernels OBJECT ${sources})
target_include_directories(ggml_tuned_kernels PUBLIC ${PROJECT_SOURCE_DIR}/ggml)
list(JOIN formats "," joined)
set_property(SOURCE matmul/matmul.cpp ../tile/packed_layout.cpp
  PROPERTY COMPILE_DEFINITIONS TANDEM_TUNED_FORMATS=${joined})
tandem_use_sycl(ggml_tuned_kernels TARGETS ${TANDEM_GGML_TUNED_TARGETS})
