#include "compiler/target/cpu/item_function.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/report_error.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

Value *axis_query(IRBuilder<> &builder, const kernel &k, builtin which, unsigned axis) {
  if (is_unused_axis(k, axis)) {
    const bool is_id =
        which == builtin::global_id || which == builtin::group_id || which == builtin::local_id;
    return builder.getInt64(is_id ? 0 : 1);
  }
  switch (which) {
  case builtin::global_id: {
    Value *group = read_context(builder, context_field::group_id, axis);
    Value *first = builder.CreateNUWMul(group, axis_query(builder, k, builtin::local_size, axis));
    return builder.CreateNUWAdd(first, read_context(builder, context_field::local_id, axis));
  }
  case builtin::local_size:
    if (const uint32_t known = known_local_size(k, axis))
      return builder.getInt64(known);
    return read_context(builder, context_field::local_size, axis);
  case builtin::local_id:
    return read_context(builder, context_field::local_id, axis);
  case builtin::group_id:
    return read_context(builder, context_field::group_id, axis);
  case builtin::group_count:
    return read_context(builder, context_field::group_count, axis);
  default:
    return read_context(builder, context_field::global_size, axis);
  }
}

// Null if `which` is not a query.
Value *query(IRBuilder<> &builder, const kernel &k, CallInst &call, builtin which, uint32_t lanes) {
  const auto narrow = [&](Value *value) {
    return builder.CreateTrunc(value, call.getType(), "", /*IsNUW=*/true, /*IsNSW=*/true);
  };
  // A vector that sees sub-groups is one.
  const uint64_t width = lanes > 1 ? 1 : sub_group_width(k);
  switch (which) {
  case builtin::global_id:
  case builtin::global_size:
  case builtin::group_id:
  case builtin::group_count:
  case builtin::local_id:
  case builtin::local_size:
    return narrow(select_axis(builder, call.getArgOperand(0),
                              [&](unsigned axis) { return axis_query(builder, k, which, axis); }));
  case builtin::sub_group_id:
    return narrow(builder.CreateLShr(read_context(builder, context_field::item), Log2_64(width)));
  case builtin::lane:
    return narrow(builder.CreateAnd(read_context(builder, context_field::item), width - 1));
  case builtin::lane_count:
    return narrow(read_context(builder, context_field::lane_count));
  case builtin::local_memory:
    return read_context(builder, context_field::local_memory);
  case builtin::group_scratch:
    return read_context(builder, context_field::group_scratch);
  case builtin::launch_scratch:
    return read_context(builder, context_field::launch_scratch);
  default:
    return nullptr;
  }
}

} // namespace

Function *make_item_function(const kernel &k) {
  Function &entry = *k.entry;
  IRBuilder<> builder(entry.getContext());
  Type *pointer = builder.getPtrTy();
  Type *cut = builder.getInt32Ty();
  Function *item =
      Function::Create(FunctionType::get(cut, {pointer, pointer, cut}, false),
                       GlobalValue::ExternalLinkage, "tandem.cpu.item", entry.getParent());
  ValueToValueMapTy copies;
  copies[entry.getArg(0)] = object_of(*item);
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(item, &entry, copies, CloneFunctionChangeType::LocalChangesOnly, returns);
  item->setLinkage(GlobalValue::InternalLinkage);
  item->removeFnAttr(Attribute::AlwaysInline);
  item->removeFnAttr(Attribute::Memory);
  item->removeFnAttr(Attribute::NoReturn);
  item->addParamAttr(0, Attribute::NoAlias);
  item->addDereferenceableParamAttr(0, k.object_bytes);
  item->addParamAttr(0, Attribute::getWithAlignment(entry.getContext(), Align(k.object_alignment)));
  item->addParamAttr(1, Attribute::NoAlias);
  item->getArg(0)->setName("object");
  item->getArg(1)->setName("context");
  item->getArg(2)->setName("cut");
  for (ReturnInst *old_return : returns) {
    builder.SetInsertPoint(old_return);
    builder.CreateRet(ConstantInt::getSigned(cut, kernel_end));
    old_return->eraseFromParent();
  }
  removeUnreachableBlocks(*item);
  return item;
}

Value *context_address(IRBuilder<> &builder, Value *context, context_field field, unsigned axis) {
  return builder.CreateConstInBoundsGEP1_32(builder.getInt64Ty(), context,
                                            static_cast<unsigned>(field) + axis);
}

Value *read_context(IRBuilder<> &builder, context_field field, unsigned axis) {
  Value *context = builder.GetInsertBlock()->getParent()->getArg(1);
  Type *type = builder.getInt64Ty();
  if (field >= context_field::local_memory)
    type = builder.getPtrTy();
  return builder.CreateLoad(type, context_address(builder, context, field, axis));
}

Value *lane_address(IRBuilder<> &builder, context_field exchange, uint64_t offset, Value *lane) {
  Value *words = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(),
                                                    read_context(builder, exchange), offset);
  return builder.CreateInBoundsGEP(builder.getInt32Ty(), words, lane);
}

Value *select_axis(IRBuilder<> &builder, Value *axis, function_ref<Value *(unsigned)> answer) {
  if (const auto *constant = dyn_cast<ConstantInt>(axis))
    return answer(constant->getLimitedValue(2));
  // Indexing the context at run time would keep it in memory.
  Value *result = answer(0);
  for (const unsigned other : {1U, 2U}) {
    Value *own = answer(other);
    result = builder.CreateSelect(builder.CreateICmpEQ(axis, builder.getInt32(other)), own, result);
  }
  return result;
}

uint32_t sub_group_width(const kernel &k) {
  return k.required_sub_group_size != 0 ? k.required_sub_group_size : TANDEM_USUAL_SUB_GROUP_SIZE;
}

bool is_unused_axis(const kernel &k, unsigned axis) {
  return k.form == TANDEM_FORM_SINGLE_TASK || axis >= k.dimensions;
}

uint32_t known_local_size(const kernel &k, unsigned axis) {
  if (is_unused_axis(k, axis))
    return 1;
  return k.form == TANDEM_FORM_ND_RANGE ? k.required_local_size[axis] : 0;
}

uint64_t lower_queries(Function &item, const kernel &k, uint32_t lanes) {
  uint64_t scratch_bytes = 0;
  for (const auto [call, which] : builtin_calls(item)) {
    if (which == builtin::group_scratch) {
      if (const auto *bytes = dyn_cast<ConstantInt>(call->getArgOperand(0)))
        scratch_bytes = std::max(scratch_bytes, bytes->getZExtValue());
      else
        report_error(*call, "the size of a group's scratch memory must be a constant; use a "
                            "local_accessor instead");
    }
    IRBuilder<> builder(call);
    if (Value *answer = query(builder, k, *call, which, lanes)) {
      call->replaceAllUsesWith(answer);
      call->eraseFromParent();
    }
  }
  return scratch_bytes;
}

} // namespace tandem::compiler::cpu
