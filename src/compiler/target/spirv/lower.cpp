// LLVM's SPIR-V back end miscompiles or crashes on much that ordinary IR holds, such as integers of
// 24 bits. So the passes here reduce a kernel to scalars of the usual widths and to byte offsets,
// and whatever is left beyond that is reported before the back end sees it.
#include "compiler/target/spirv/lower.hpp"

#include "compiler/embed/dump_code.hpp"
#include "compiler/outline/report_error.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/target/gpu/atomics.hpp"
#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/local_memory.hpp"
#include "compiler/target/spirv/atomics.hpp"
#include "compiler/target/spirv/back_end.hpp"
#include "compiler/target/spirv/divergence.hpp"
#include "compiler/target/spirv/integers.hpp"
#include "compiler/target/spirv/intrinsics.hpp"
#include "compiler/target/spirv/library_calls.hpp"
#include "compiler/target/spirv/memory.hpp"
#include "compiler/target/spirv/scalars.hpp"
#include "compiler/target/spirv/work_items.hpp"

#include <llvm/IR/Module.h>
#include <tandem/abi/spirv.h>

namespace tandem::compiler {
namespace {

using namespace llvm;
using namespace spirv;

constexpr uint64_t word_bytes = sizeof(uint64_t);

void pass_by_value(Argument &parameter, uint64_t bytes) {
  LLVMContext &context = parameter.getContext();
  const uint64_t words = divideCeil(std::max<uint64_t>(bytes, 1), word_bytes);
  AttrBuilder attributes(context);
  attributes.addByValAttr(StructType::get(ArrayType::get(Type::getInt64Ty(context), words)));
  attributes.addAlignmentAttr(word_bytes);
  attributes.addAttribute(Attribute::ReadOnly).addAttribute(Attribute::NoAlias);
  parameter.addAttrs(attributes);
}

// A driver aligns a parameter only as its words ask.
void align_object(Function &entry, const kernel &flattened) {
  if (flattened.object_alignment <= word_bytes)
    return;
  IRBuilder<> builder(&entry.front().front());
  Argument *object = entry.getArg(TANDEM_SPIRV_OBJECT);
  AllocaInst *copy = builder.CreateAlloca(object->getParamByValType());
  copy->setAlignment(Align(flattened.object_alignment));
  object->replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, copy->getAlign(), object, Align(word_bytes), flattened.object_bytes);
}

Function &build_entry(Module &module, const kernel &flattened, const std::string &symbol) {
  IRBuilder<> builder(module.getContext());
  Type *pointer = builder.getPtrTy();
  Function &entry = *Function::Create(
      FunctionType::get(builder.getVoidTy(),
                        {pointer, pointer, pointer, builder.getPtrTy(gpu::local_space)}, false),
      GlobalValue::ExternalLinkage, symbol, module);
  entry.setCallingConv(CallingConv::SPIR_KERNEL);
  entry.setConvergent();
  entry.setDoesNotThrow();
  pass_by_value(*entry.getArg(TANDEM_SPIRV_OBJECT), flattened.object_bytes);
  pass_by_value(*entry.getArg(TANDEM_SPIRV_FRAME), sizeof(tandem_frame));
  pass_by_value(*entry.getArg(TANDEM_SPIRV_LAUNCH), sizeof(tandem_launch_details));
  gpu::add_body(entry, flattened);
  align_object(entry, flattened);
  return entry;
}

Error reduce_to_scalars(Function &entry) {
  expand_wide_divisions(entry);
  split_aggregates(entry);
  split_vectors(entry);
  lower_maths(entry);
  protect_partial_fills(entry);
  expand_intrinsics(entry);
  use_byte_offsets(entry);
  // Where a loop has two entries, drivers fail to keep a sub-group together.
  run_passes(entry, "instsimplify,dce,lower-switch,fix-irreducible");
  return split_odd_integers(entry);
}

// The driver's compiler optimises again. What is done here keeps arrays and pointers visible to it.
Expected<std::string> compile(Function &entry) {
  gpu::lower_atomic_builtins(entry);
  gpu::mark_global_pointers(entry);
  use_local_parameter(entry);
  name_local_variables(entry);
  run_passes(entry, "lower-expect,lower-constant-intrinsics,loop(loop-rotate),"
                    "loop-unroll<O2;no-runtime;no-partial;no-peeling>,sroa,early-cse<memssa>,"
                    "instcombine<no-verify-fixpoint>,simplifycfg,adce,infer-alignment");
  mark_diverging_sub_groups(entry);
  if (Error problem = reduce_to_scalars(entry))
    return problem;
  if (Error problem = assign_address_spaces(entry))
    return problem;
  if (Error problem = lower_atomics(entry))
    return problem;
  run_passes(entry, "instsimplify,dce");
  use_integers_for_stored_pointers(entry);
  return emit(entry);
}

std::nullopt_t refuse(const kernel &flattened, Error problem) {
  report_error(flattened.entry->front().front(), "a kernel cannot " + toString(std::move(problem)) +
                                                     "\n  compiling '" + flattened.name +
                                                     "' for spirv");
  return std::nullopt;
}

} // namespace

std::optional<device_code> lower_for_spirv(const kernel &flattened) {
  Module module("kernel", flattened.entry->getContext());
  module.setTargetTriple(Triple(target_triple));
  // The host's layout holds until every offset is a number: SPIR-V's aligns some types less.
  module.setDataLayout(flattened.entry->getDataLayout());

  const std::string symbol =
      identifier_for("tandem " + flattened.name, sizeof(tandem_image::entry) - 1);
  Function &entry = build_entry(module, flattened, symbol);
  lower_work_item_builtins(entry, flattened);
  if (Error problem = lower_library_calls(entry))
    return refuse(flattened, std::move(problem));
  run_passes(entry, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg");

  const std::optional<uint32_t> static_local_bytes = gpu::lower_local_memory(entry, flattened);
  if (!static_local_bytes)
    return std::nullopt;
  Expected<std::string> code = compile(entry);
  if (!code)
    return refuse(flattened, code.takeError());
  return device_code{TANDEM_IMAGE_SPIRV, "spirv", symbol, std::move(*code), *static_local_bytes};
}

} // namespace tandem::compiler
