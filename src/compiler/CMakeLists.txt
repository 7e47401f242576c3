find_program(TANDEM_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${TANDEM_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(TANDEM_LLVM_PREFIX ${llvm_prefix} CACHE PATH "The LLVM 22 whose clang loads the plugin")
find_library(TANDEM_LLVM_LIBRARY LLVM PATHS ${TANDEM_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_library(TANDEM_CLANG_LIBRARY clang-cpp PATHS ${TANDEM_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_package(SPIRV-Headers CONFIG REQUIRED)

set(library ${CMAKE_CURRENT_SOURCE_DIR}/target/vulkan/library)
add_custom_command(OUTPUT vulkan_library.cpp
  COMMAND ${TANDEM_LLVM_PREFIX}/bin/clang++ -std=c++20 -O2 -Wall -Wextra -ffp-contract=off
          -fno-vectorize -fno-slp-vectorize -I${PROJECT_SOURCE_DIR}/src
          -I${PROJECT_SOURCE_DIR}/include -emit-llvm -c ${library}/arithmetic.cpp -o arithmetic.bc
  COMMAND ${CMAKE_COMMAND} -Dinput=arithmetic.bc -Doutput=vulkan_library.cpp -P ${library}/embed.cmake
  DEPENDS ${library}/arithmetic.cpp ${library}/bits.hpp ${library}/embed.cmake
          ${PROJECT_SOURCE_DIR}/include/tandem/abi/vulkan.h)
set_source_files_properties(vulkan_library.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# What kernels take of the C library is bitcode, which the plugin holds for each system.
set(kernel_library_bitcode "")
function(add_kernel_library system triple)
  set(name tandem_kernel_library_${system})
  add_library(${name} OBJECT library/symbols.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE
    --target=${triple} -nostdlibinc -emit-llvm -O2 -g0 -fno-sanitize=all -fno-fast-math
    -ffp-contract=off -fno-math-errno -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
    -fno-builtin-strlen)
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/library/symbols.cpp.o)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/kernel_library_${system}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <llvm/ADT/ArrayRef.h>
alignas(16) static const uint8_t bytes[] = {
#embed "@bitcode@"
};
namespace tandem::compiler {
llvm::ArrayRef<uint8_t> kernel_library_for_@system@() { return bytes; }
}
]])
  set_source_files_properties(${source} PROPERTIES
    OBJECT_DEPENDS ${bitcode} COMPILE_OPTIONS -Wno-c23-extensions)
  set(kernel_library_bitcode ${kernel_library_bitcode} ${source} PARENT_SCOPE)
endfunction()
add_kernel_library(arm aarch64-linux-gnu)
add_kernel_library(windows x86_64-w64-mingw32)
add_kernel_library(x86 x86_64-linux-gnu)

set(frontend
  frontend/action.cpp
  frontend/annotate_kernel.cpp
  frontend/captures.cpp
  frontend/device_compiler.cpp
  frontend/device_macros.cpp
  frontend/device_parse.cpp
  frontend/device_text.cpp
  frontend/header_cache.cpp
  frontend/kernel_attributes.cpp
  frontend/leading_include.cpp
  frontend/match_kernels.cpp
  frontend/nested_compiler.cpp
  frontend/ptx_constraints.cpp
  frontend/sycl_templates.cpp
  frontend/uncallable_kernels.cpp)
add_library(tandem_compiler MODULE
  builtins.cpp
  compile_kernels.cpp
  plugin.cpp
  targets.cpp
  embed/descriptor.cpp
  embed/dump_code.cpp
  ${frontend}
  ${kernel_library_bitcode}
  link/device_parses.cpp
  link/external_code.cpp
  outline/address_spaces.cpp
  outline/call_tables.cpp
  outline/check_kernel.cpp
  outline/default_rounding.cpp
  outline/find_kernels.cpp
  outline/flatten.cpp
  outline/fold_target.cpp
  outline/import_function.cpp
  outline/kernel_library.cpp
  outline/kernel_variables.cpp
  outline/library_functions.cpp
  outline/library_throws.cpp
  outline/merge_calls.cpp
  outline/mingw_library.cpp
  outline/report_error.cpp
  outline/run_passes.cpp
  outline/stranded_values.cpp
  outline/wide_copies.cpp
  simd/accesses.cpp
  simd/arithmetic.cpp
  simd/calls.cpp
  simd/control_plan.cpp
  simd/counted_loop.cpp
  simd/lane_builder.cpp
  simd/prepare.cpp
  simd/private_memory.cpp
  simd/shapes.cpp
  simd/uniformity.cpp
  simd/widen.cpp
  target/atomics.cpp
  target/amdgcn/entry.cpp
  target/amdgcn/library_calls.cpp
  target/amdgcn/link.cpp
  target/amdgcn/lower.cpp
  target/amdgcn/products.cpp
  target/amdgcn/work_items.cpp
  target/cpu/collectives.cpp
  target/cpu/cut.cpp
  target/cpu/debug_variables.cpp
  target/cpu/deferred_additions.cpp
  target/cpu/dense_dispatch.cpp
  target/cpu/dense_rows.cpp
  target/cpu/group_function.cpp
  target/cpu/instruction_sets.cpp
  target/cpu/item_function.cpp
  target/cpu/lane_layout.cpp
  target/cpu/large_variables.cpp
  target/cpu/live_state.cpp
  target/cpu/lower.cpp
  target/cpu/portable_builtins.cpp
  target/cpu/remarks.cpp
  target/cpu/sub_group_parts.cpp
  target/cpu/tuning.cpp
  target/cpu/variants.cpp
  target/cpu/vector_maths.cpp
  target/gpu/atomics.cpp
  target/gpu/back_end.cpp
  target/gpu/entry.cpp
  target/gpu/launch_details.cpp
  target/gpu/libclc.cpp
  target/gpu/library_calls.cpp
  target/gpu/local_memory.cpp
  target/gpu/maths.cpp
  target/gpu/tiles.cpp
  target/gpu/work_items.cpp
  target/host/lower.cpp
  target/host/unwanted_lines.cpp
  target/ptx/atomics.cpp
  target/ptx/entry.cpp
  target/ptx/inline_ptx.cpp
  target/ptx/library_calls.cpp
  target/ptx/lower.cpp
  target/ptx/work_items.cpp
  target/spirv/atomics.cpp
  target/spirv/back_end.cpp
  target/spirv/calls.cpp
  target/spirv/divergence.cpp
  target/spirv/integers.cpp
  target/spirv/intrinsics.cpp
  target/spirv/library_calls.cpp
  target/spirv/lower.cpp
  target/spirv/memory.cpp
  target/spirv/scalars.cpp
  target/spirv/tiles.cpp
  target/spirv/word_arithmetic.cpp
  target/spirv/work_items.cpp
  target/vulkan/accesses.cpp
  target/vulkan/atomics.cpp
  target/vulkan/block_copies.cpp
  target/vulkan/constants.cpp
  target/vulkan/emit.cpp
  target/vulkan/integers.cpp
  target/vulkan/library.cpp
  target/vulkan/library_calls.cpp
  target/vulkan/lower.cpp
  target/vulkan/memories.cpp
  target/vulkan/memory_writer.cpp
  target/vulkan/module_writer.cpp
  target/vulkan/operations.cpp
  target/vulkan/places.cpp
  target/vulkan/prefetch.cpp
  target/vulkan/reals.cpp
  target/vulkan/scalar_writer.cpp
  target/vulkan/specialized_words.cpp
  target/vulkan/structure.cpp
  target/vulkan/tile_writer.cpp
  target/vulkan/tiles.cpp
  target/vulkan/word_pairs.cpp
  target/vulkan/work_items.cpp
  vulkan_library.cpp)
add_dependencies(tandem_compiler tandem_kernel_library_arm tandem_kernel_library_windows
                 tandem_kernel_library_x86)
set_target_properties(tandem_compiler PROPERTIES OUTPUT_NAME tandem-compiler)
target_include_directories(tandem_compiler PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(tandem_compiler SYSTEM PRIVATE ${TANDEM_LLVM_PREFIX}/include)
target_link_libraries(tandem_compiler PRIVATE tandem_headers ${TANDEM_CLANG_LIBRARY}
                                              ${TANDEM_LLVM_LIBRARY})
find_package(zstd CONFIG REQUIRED)
target_link_libraries(tandem_compiler PRIVATE tandem_libclc zstd::libzstd_shared
                                              SPIRV-Headers::SPIRV-Headers)
# Linking all of tandem_base would have each change there compile every kernel again.
target_sources(tandem_compiler PRIVATE ${PROJECT_SOURCE_DIR}/src/base/linux/child_process.cpp)
target_link_options(tandem_compiler PRIVATE LINKER:--no-undefined)

# The plugin spends its time inside LLVM, so optimising it further would only slow the build.
target_compile_options(tandem_compiler PRIVATE -O1 "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(tandem_compiler PRIVATE
  <llvm/ADT/StringExtras.h>
  <llvm/Analysis/ValueTracking.h>
  <llvm/IR/DebugInfoMetadata.h>
  <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h>
  <llvm/IR/InstIterator.h>
  <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h>
  <llvm/IR/PassManager.h>
  <llvm/Transforms/Utils/BasicBlockUtils.h>
  <llvm/Transforms/Utils/Cloning.h>
  <llvm/Transforms/Utils/Local.h>)

# Clang's headers are the slowest of all, so the front end reads them once.
set_target_properties(tandem_compiler PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${frontend} PROPERTIES UNITY_GROUP frontend)
