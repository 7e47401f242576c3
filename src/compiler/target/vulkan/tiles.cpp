#include "compiler/target/vulkan/tiles.hpp"

#include "compiler/outline/run_passes.hpp"
#include "compiler/target/gpu/tiles.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

constexpr uint32_t unit_bytes = 16;

Type *tile_type(LLVMContext &context, tile_use use, uint32_t lanes) {
  return TargetExtType::get(context, "spirv.tile", {}, {use, lanes});
}

CallInst *together(CallInst *call, MemoryEffects effects) {
  call->setConvergent();
  call->setMemoryEffects(effects);
  return call;
}

Value *load_tile(IRBuilder<> &builder, tile_use use, uint32_t lanes, Value *first, Value *stride) {
  Value *units = builder.CreateLShr(stride, use == accumulator ? 2 : 3);
  return together(call_operation(builder, operation::tile_load, use,
                                 tile_type(builder.getContext(), use, lanes), {first, units}),
                  MemoryEffects::readOnly());
}

Value *element_of(IRBuilder<> &builder, Value *tile, uint32_t index) {
  return call_operation(builder, operation::tile_element, index, builder.getFloatTy(), tile);
}

// Null unless these are all the elements of one tile, in order.
Value *source_of(ArrayRef<Value *> elements) {
  Value *tile = nullptr;
  for (const auto [index, element] : enumerate(elements)) {
    if (called_operation(*element) != operation::tile_element)
      return nullptr;
    const auto &call = *cast<CallInst>(element);
    if (literal_argument(call, 0) != index || (tile && tile != call.getArgOperand(1)))
      return nullptr;
    tile = call.getArgOperand(1);
  }
  return tile;
}

bool are_phis_of_one_block(ArrayRef<Value *> elements) {
  return all_of(elements, IsaPred<PHINode>) &&
         all_equal(map_range(elements, [](Value *phi) { return cast<PHINode>(phi)->getParent(); }));
}

class tile_joiner {
public:
  /// The tile with these elements, valid before `where`.
  Value *join(ArrayRef<Value *> elements, Type *type, Instruction &where) {
    if (Value *tile = source_of(elements))
      return tile;
    if (all_of(elements, [](Value *element) {
          return isa<Constant>(element) && cast<Constant>(element)->isNullValue();
        }))
      return Constant::getNullValue(type);
    if (are_phis_of_one_block(elements))
      return join_phis(elements, type);
    IRBuilder<> builder(&where);
    return call_operation(builder, operation::tile_of, 0, type, elements);
  }

  /// The scalars need not go round the loops too.
  void replace_phis() {
    for (const auto &[elements, tile] : m_in_order) {
      IRBuilder<> builder(tile->getParent(), tile->getParent()->getFirstInsertionPt());
      for (const auto [index, element] : enumerate(elements))
        if (!element->use_empty())
          element->replaceAllUsesWith(element_of(builder, tile, index));
    }
  }

private:
  Value *join_phis(ArrayRef<Value *> elements, Type *type) {
    if (const auto known = m_joined.find(elements.vec()); known != m_joined.end())
      return known->second;
    auto &first = *cast<PHINode>(elements.front());
    PHINode *tile = PHINode::Create(type, first.getNumIncomingValues(), "", first.getIterator());
    m_in_order.emplace_back(*m_joined.emplace(elements.vec(), tile).first);
    for (BasicBlock *from : first.blocks()) {
      const auto incoming = map_to_vector(
          elements, [&](Value *phi) { return cast<PHINode>(phi)->getIncomingValueForBlock(from); });
      const int earlier = tile->getBasicBlockIndex(from); // a switch may come here twice
      tile->addIncoming(earlier >= 0 ? tile->getIncomingValue(earlier)
                                     : join(incoming, type, *from->getTerminator()),
                        from);
    }
    return tile;
  }

  std::map<std::vector<Value *>, PHINode *> m_joined;
  std::vector<std::pair<std::vector<Value *>, PHINode *>> m_in_order;
};

} // namespace

void expand_tile(CallInst &call, builtin which, uint32_t lanes) {
  IRBuilder<> builder(&call);
  const uint32_t count = gpu::tile_shape(lanes).share;
  Value *share = call.getArgOperand(0), *first = call.getArgOperand(1);
  Value *stride = call.getArgOperand(call.arg_size() - 1);
  Value *tile = which == builtin::tile_load
                    ? load_tile(builder, accumulator, lanes, first, stride)
                    : call_operation(builder, operation::tile_of, 0,
                                     tile_type(call.getContext(), accumulator, lanes),
                                     gpu::load_share(builder, share, count));
  if (which == builtin::tile_store) {
    together(call_operation(builder, operation::tile_store, accumulator, builder.getVoidTy(),
                            {first, builder.CreateLShr(stride, 2), tile}),
             MemoryEffects::unknown());
    return;
  }
  if (which == builtin::tile_multiply_add) {
    Value *left = load_tile(builder, left_operand, lanes, first, stride);
    Value *right = load_tile(builder, right_operand, lanes, call.getArgOperand(2), stride);
    tile = together(
        call_operation(builder, operation::tile_product, 0, tile->getType(), {left, right, tile}),
        MemoryEffects::none());
  }
  gpu::store_share(builder, share, map_to_vector(seq(count), [&](uint32_t index) {
                     return element_of(builder, tile, index);
                   }));
}

void join_tiles(Function &entry) {
  SmallVector<CallInst *> made;
  for (Instruction &instruction : instructions(entry))
    if (called_operation(instruction) == operation::tile_of)
      made.push_back(cast<CallInst>(&instruction));
  if (made.empty())
    return;
  tile_joiner joiner;
  for (CallInst *call : made)
    replace(*call,
            joiner.join(SmallVector<Value *>(drop_begin(call->args())), call->getType(), *call));
  joiner.replace_phis();
  run_passes(entry, "adce");
}

bool is_tile_access(const Value &value) {
  const auto which = called_operation(value);
  return which == operation::tile_load || which == operation::tile_store;
}

void place_tiles(Function &entry, place_finder &places) {
  for (Instruction &instruction : instructions(entry)) {
    if (!is_tile_access(instruction))
      continue;
    IRBuilder<> builder(&instruction);
    instruction.setOperand(
        1, places.place(builder, instruction.getOperand(1), local_memory, 0, unit_bytes));
  }
}

} // namespace tandem::compiler::vulkan
