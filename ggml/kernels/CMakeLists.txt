add_library(ggml_generic_kernels OBJECT
  attention/generic.cpp
  attention/tiled.cpp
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
  attention/attention.cpp
  attention/decode.cpp
  attention/latent.cpp
  attention/launch_choice.cpp
  attention/prefill.cpp
  attention/unmasked.cpp
  attention/visible_keys.cpp
  matmul/f16_matmul.cpp
  matmul/filters.cpp
  matmul/join_splits.cpp
  matmul/launch_choice.cpp
  matmul/matmul.cpp
  matmul/plain_matmul.cpp
  matmul/write_shared_tiles.cpp
  matmul/sort_routes.cpp
  matmul/unpack_rows.cpp
  scan/chunked_scan.cpp)
# Code for the CPU only serves tests, and few of those use the other formats.
string(REGEX REPLACE "cpu(,|$)" "cpu-basic\\1" tuned_targets ${TANDEM_GGML_TUNED_TARGETS})
set(common_formats f16 mxfp4 q4_k q5_0 q6_k q8_0)
string(REGEX REPLACE "cpu(,|$)" "cpu-scalar\\1" scalar_targets ${TANDEM_GGML_TUNED_TARGETS})
foreach(format IN LISTS formats)
  file(CONFIGURE OUTPUT ${format}.cpp CONTENT [[
#include "kernels/matmul/format_kernels.hpp"

template struct tandem::ggml::tuned::format_kernels<tandem::ggml::@format@>;
]] @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${format}.cpp)
  if(NOT format IN_LIST common_formats)
    set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/${format}.cpp
      PROPERTY COMPILE_OPTIONS -fplugin-arg-tandem-targets=${scalar_targets})
  endif()
endforeach()

add_library(ggml_tuned_kernels OBJECT ${sources})
target_include_directories(ggml_tuned_kernels PUBLIC ${PROJECT_SOURCE_DIR}/ggml)
list(JOIN formats "," joined)
set_property(SOURCE matmul/matmul.cpp ../tile/packed_layout.cpp
  PROPERTY COMPILE_DEFINITIONS TANDEM_TUNED_FORMATS=${joined})
tandem_use_sycl(ggml_tuned_kernels TARGETS ${tuned_targets})

# Pascal, Volta and GTX 16 run these too.
set(fused_targets ${tuned_targets})
if(TANDEM_GGML_TARGETS MATCHES "sm_60|ptx")
  string(REGEX REPLACE "sm_75,|,sm_75" "" fused_targets ${fused_targets})
  string(APPEND fused_targets ",sm_60")
endif()
# Not spirv: the row programs are larger than the 2 KB of arguments that Intel's drivers take.
# Nor all of amdgcn, which would take the downloads past 20 MB.
string(REPLACE "," ";" other_vendors "${TANDEM_GGML_TARGETS}")
list(FILTER other_vendors INCLUDE REGEX "^(vulkan|gfx)")
string(JOIN "," fused_targets ${fused_targets} ${other_vendors})
add_library(ggml_fused_kernels OBJECT
  matmul/direct.cpp
  matmul/dot.cpp
  row/best_groups.cpp
  row/heads.cpp
  row/interpreter.cpp
  row/pipeline.cpp
  row/row_pass.cpp
  row/top_k.cpp
  scan/channel_scan.cpp
  scan/register_scan.cpp)
tandem_use_sycl(ggml_fused_kernels TARGETS ${fused_targets})

# sm_61 is the first with integer dot products, and later cards gain nothing from code of their own.
# As with the tuned kernels, code for the CPU only serves tests.
string(REPLACE "," ";" portable_targets "${TANDEM_GGML_TARGETS}")
list(REMOVE_ITEM portable_targets sm_61 sm_75)
list(APPEND portable_targets sm_61)
if(NOT TANDEM_GGML_TUNED_TARGETS MATCHES cpu)
  list(REMOVE_ITEM portable_targets cpu)
endif()
list(TRANSFORM portable_targets REPLACE "^cpu$" cpu-basic)
list(JOIN portable_targets "," portable_targets)
add_library(ggml_portable_kernels OBJECT
  ../tile/matrix_units.cpp
  ../tile/stream.cpp
  attention/native.cpp
  attention/single_rows.cpp
  matmul/float_matmul.cpp
  matmul/integer_matmul.cpp
  matmul/native_matmul.cpp
  matmul/span_input.cpp
  matmul/spans.cpp
  matvec/integer_matvec.cpp)
tandem_use_sycl(ggml_portable_kernels TARGETS ${portable_targets})
