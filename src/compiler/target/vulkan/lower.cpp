// LLVM's SPIR-V back end has no pointers for shaders. So the passes here reduce a kernel to scalars
// and to operations that name their memory, and `emit` writes those. Each error of theirs completes
// "a kernel cannot ...".
#include "compiler/target/vulkan/lower.hpp"

#include "compiler/embed/dump_code.hpp"
#include "compiler/outline/report_error.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/target/gpu/atomics.hpp"
#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/local_memory.hpp"
#include "compiler/target/spirv/integers.hpp"
#include "compiler/target/spirv/intrinsics.hpp"
#include "compiler/target/spirv/scalars.hpp"
#include "compiler/target/vulkan/block_copies.hpp"
#include "compiler/target/vulkan/constants.hpp"
#include "compiler/target/vulkan/emit.hpp"
#include "compiler/target/vulkan/integers.hpp"
#include "compiler/target/vulkan/library_calls.hpp"
#include "compiler/target/vulkan/memory_writer.hpp"
#include "compiler/target/vulkan/prefetch.hpp"
#include "compiler/target/vulkan/reals.hpp"
#include "compiler/target/vulkan/specialized_words.hpp"
#include "compiler/target/vulkan/tiles.hpp"
#include "compiler/target/vulkan/word_pairs.hpp"
#include "compiler/target/vulkan/work_items.hpp"

#include <llvm/IR/Module.h>
#include <tandem/abi/vulkan.h>

namespace tandem::compiler {
namespace {

using namespace llvm;
using namespace vulkan;

Function &build_entry(Module &module, const kernel &flattened) {
  LLVMContext &context = module.getContext();
  Type *pointer = PointerType::getUnqual(context);
  Function &entry = *Function::Create(
      FunctionType::get(Type::getVoidTy(context), {pointer, pointer, pointer}, false),
      GlobalValue::ExternalLinkage, "main", module);
  entry.setConvergent();
  entry.setDoesNotThrow();
  for (Argument &parameter : entry.args())
    parameter.addAttrs(
        AttrBuilder(context).addAttribute(Attribute::ReadOnly).addAttribute(Attribute::NoAlias));
  entry.addParamAttr(0, Attribute::getWithAlignment(context, Align(TANDEM_VULKAN_OBJECT_OFFSET)));
  gpu::add_body(entry, flattened);
  return entry;
}

// The driver's compiler optimises again. What is done here takes arrays and pointers out of memory.
void optimise(Function &entry) {
  Module &module = *entry.getParent();
  for (Function &imported : module)
    if (&imported != &entry)
      relax_fused_products(imported);
  gpu::lower_atomic_builtins(entry);
  gpu::mark_global_pointers(entry);
  run_passes(module,
             "always-inline,function(lower-expect,lower-constant-intrinsics,"
             "loop(loop-rotate),loop-unroll<O3;no-runtime;no-partial;no-peeling>,sroa,"
             "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce,infer-alignment)");
}

Error reduce_to_scalars(Function &entry, arithmetic_library &arithmetic) {
  spirv::expand_wide_divisions(entry);
  spirv::split_aggregates(entry);
  spirv::split_vectors(entry);
  spirv::expand_intrinsics(entry);
  lower_reals(entry);
  Module &module = *entry.getParent();
  arithmetic.link_into(module);
  function_pipeline tidy(module, "lower-switch,instsimplify,early-cse,adce");
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (&function != &entry) {
      spirv::expand_intrinsics(function);
      expand_signs_and_rounding(function);
    }
    tidy.run(function);
    if (Error problem = spirv::split_odd_integers(function))
      return problem;
    bypass_word_pairs(function);
    lower_integers(function);
    tidy.run(function);
    expand_constant_expressions(function);
  }
  return Error::success();
}

template <class Element> void append_bytes(std::string &bytes, ArrayRef<Element> elements) {
  bytes.append(reinterpret_cast<const char *>(elements.data()), elements.size() * sizeof(Element));
}

std::string pack(const shader &written, const constant_data &constants, tandem_vulkan_code header) {
  header.size = sizeof header;
  header.module_bytes = written.words.size() * sizeof(uint32_t);
  header.constant_bytes = constants.bytes.size();
  header.pointer_count = constants.pointers.size();
  header.traits |= (written.pushed ? 0 : TANDEM_VULKAN_PARAMETERS_IN_BUFFER) |
                   (written.asks_for_features ? TANDEM_VULKAN_ASKS_FOR_FEATURES : 0);
  if (written.pushed)
    header.pushed_count = copy(*written.pushed, header.pushed) - header.pushed;
  std::string bytes;
  append_bytes(bytes, ArrayRef(header));
  append_bytes(bytes, ArrayRef(written.words));
  bytes += constants.bytes;
  append_bytes(bytes, ArrayRef(constants.pointers));
  return bytes;
}

Expected<std::string> compile(Function &entry, arithmetic_library &arithmetic,
                              tandem_vulkan_code header) {
  optimise(entry);
  spirv::split_aggregates(entry);
  expand_block_copies(entry);
  Expected<constant_data> constants = gather_constants(entry);
  if (!constants)
    return constants.takeError();
  Expected<std::vector<private_array>> arrays = lower_accesses(entry);
  if (!arrays)
    return arrays.takeError();
  if (Error problem = reduce_to_scalars(entry, arithmetic))
    return problem;
  join_tiles(entry);
  header.specialized_count = copy(specialize_words(entry), header.specialized) - header.specialized;
  if (!words_to_push(entry))
    prefetch_parameters(entry);
  Expected<shader> written = emit(entry, *arrays);
  if (!written)
    return written.takeError();
  return pack(*written, *constants, header);
}

} // namespace

vulkan_compiler::vulkan_compiler(LLVMContext &context) : m_maths(context, TANDEM_TARGET_VULKAN) {}

std::optional<device_code> vulkan_compiler::lower(const kernel &flattened) {
  Module module("kernel", flattened.entry->getContext());
  module.setDataLayout(flattened.entry->getDataLayout());
  Function &entry = build_entry(module, flattened);
  tandem_vulkan_code header{};
  header.sub_group_size = flattened.required_sub_group_size;
  header.traits = lower_work_item_builtins(entry, flattened) ? TANDEM_VULKAN_USES_SUB_GROUPS : 0;
  header.traits |= lower_library_calls(entry) ? TANDEM_VULKAN_PRINTS : 0;
  run_passes(entry, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg");

  bound_scratch_sizes(entry);
  const std::optional<uint32_t> static_local_bytes = gpu::lower_local_memory(entry, flattened);
  if (!static_local_bytes || !m_maths.lower(entry))
    return std::nullopt;
  Expected<std::string> code = compile(entry, m_arithmetic, header);
  if (code)
    return device_code{TANDEM_IMAGE_VULKAN, "vulkan",
                       identifier_for("tandem " + flattened.name, sizeof(tandem_image::entry) - 1),
                       std::move(*code), *static_local_bytes};
  report_error(flattened.entry->front().front(), "a kernel cannot " + toString(code.takeError()) +
                                                     "\n  compiling '" + flattened.name +
                                                     "' for vulkan");
  return std::nullopt;
}

} // namespace tandem::compiler
