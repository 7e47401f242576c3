#include "compiler/target/cpu/group_function.hpp"

#include "compiler/target/cpu/deferred_additions.hpp"
#include "compiler/target/cpu/item_function.hpp"
#include "compiler/target/cpu/sub_group_parts.hpp"
#include "compiler/target/cpu/tuning.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <array>
#include <cstddef>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;
using per_axis = std::array<Value *, 3>;

// tandem_cpu_code promises room for a multiple of this many work-items.
constexpr uint64_t capacity_step = 64;

// Leaves `builder` in the new function.
Function *start_function(IRBuilder<> &builder, Function &item, StringRef name, unsigned pointers) {
  LLVMContext &context = item.getContext();
  const SmallVector<Type *> parameters(pointers, builder.getPtrTy());
  Function *function = Function::Create(FunctionType::get(builder.getVoidTy(), parameters, false),
                                        GlobalValue::InternalLinkage, name, item.getParent());
  function->addFnAttrs(AttrBuilder(context, item.getAttributes().getFnAttrs()));
  function->addFnAttr(Attribute::NoInline);
  builder.SetInsertPoint(BasicBlock::Create(context, "entry", function));
  // Code keeps its line numbers only if it is inlined into a function that has some.
  if (const DISubprogram *source = item.getSubprogram()) {
    DISubprogram *description = DISubprogram::getDistinct(
        context, source->getFile(), name, "", source->getFile(), 0,
        DISubroutineType::get(context, DINode::FlagZero, 0, MDTuple::get(context, {nullptr})), 0,
        nullptr, 0, 0, DINode::FlagArtificial,
        DISubprogram::SPFlagDefinition | DISubprogram::SPFlagLocalToUnit, source->getUnit());
    function->setSubprogram(description);
    builder.SetCurrentDebugLocation(DILocation::get(context, 0, 0, description));
  }
  return function;
}

Value *byte_offset(IRBuilder<> &builder, Value *base, uint64_t offset) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, offset);
}

// Builds `void (object, frame, work, local_memory, spills)`. The last two are parameters so that
// they can be marked as aliasing nothing.
class group_builder {
public:
  group_builder(Function &item, const kernel &k, const group_plan &plan)
      : m_item(item), m_kernel(k), m_plan(plan), m_builder(item.getContext()),
        m_function(start_function(m_builder, item, "tandem.cpu.groups", 5)) {}

  Function *build() {
    m_function->addParamAttr(3, Attribute::NoAlias);
    m_function->addParamAttr(4, Attribute::NoAlias);
    read_launch();
    Value *additions = m_plan.defers_additions ? start_additions() : nullptr;
    Value *first = load(m_builder.getInt64Ty(), work(), offsetof(tandem_cpu_work, first_group));
    Value *end = load(m_builder.getInt64Ty(), work(), offsetof(tandem_cpu_work, end_group));
    for_range("group", first, end, [&](Value *group) {
      enter_group(group);
      if (m_plan.cuts.order == schedule::lockstep)
        run_in_lockstep();
      else
        run_independently();
    });
    if (additions)
      settle_additions(additions);
    m_builder.CreateRetVoid();
    if (m_plan.cuts.order == schedule::lockstep && !m_item.hasOptNone()) {
      // The cut is a constant in each call, so only its region is copied.
      for (CallInst *call : m_calls) {
        InlineFunctionInfo info;
        InlineFunction(*call, info, /*MergeAttributes=*/true);
      }
    }
    return m_function;
  }

private:
  Value *frame() const { return m_function->getArg(1); }
  Value *work() const { return m_function->getArg(2); }
  uint64_t lanes() const { return m_plan.layout.lanes; }
  ConstantInt *word(uint64_t value) { return m_builder.getInt64(value); }
  ConstantInt *cut(int32_t number) {
    return ConstantInt::getSigned(m_builder.getInt32Ty(), number);
  }

  BasicBlock *new_block(const Twine &name) {
    return BasicBlock::Create(m_item.getContext(), name, m_function);
  }

  BasicBlock *continue_in(const Twine &name) {
    BasicBlock *block = new_block(name);
    m_builder.CreateBr(block);
    m_builder.SetInsertPoint(block);
    return block;
  }

  AllocaInst *variable(Type *type, const Twine &name) {
    BasicBlock &entry = m_function->getEntryBlock();
    return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type, nullptr, name);
  }

  AllocaInst *memory(uint64_t bytes, Align alignment, const Twine &name) {
    AllocaInst *result = variable(ArrayType::get(m_builder.getInt8Ty(), bytes), name);
    result->setAlignment(alignment);
    return result;
  }

  Value *load(Type *type, Value *base, uint64_t offset = 0) {
    return m_builder.CreateLoad(type, byte_offset(m_builder, base, offset));
  }

  Value *load(AllocaInst *from) { return m_builder.CreateLoad(from->getAllocatedType(), from); }

  void copy(AllocaInst *to, Value *from) {
    m_builder.CreateMemCpy(to, to->getAlign(), from, Align(1),
                           to->getAllocatedType()->getArrayNumElements());
  }

  void set(context_field field, Value *value, unsigned axis = 0) {
    m_builder.CreateStore(value, context_address(m_builder, m_context, field, axis));
  }

  Value *minimum(Value *a, Value *b) {
    return m_builder.CreateBinaryIntrinsic(Intrinsic::umin, a, b);
  }

  // Returns the loop's back edge.
  BranchInst *for_range(StringRef name, Value *first, Value *end, function_ref<void(Value *)> body,
                        uint64_t step = 1) {
    BasicBlock *before = m_builder.GetInsertBlock();
    BasicBlock *header = continue_in(name + ".loop");
    PHINode *index = m_builder.CreatePHI(first->getType(), 2, name);
    index->addIncoming(first, before);
    BasicBlock *inside = new_block(name + ".body");
    BasicBlock *after = new_block(name + ".done");
    m_builder.CreateCondBr(m_builder.CreateICmpULT(index, end), inside, after);
    m_builder.SetInsertPoint(inside);
    body(index);
    index->addIncoming(m_builder.CreateNUWAdd(index, word(step)), m_builder.GetInsertBlock());
    BranchInst *back_edge = m_builder.CreateBr(header);
    after->moveAfter(m_builder.GetInsertBlock());
    m_builder.SetInsertPoint(after);
    return back_edge;
  }

  void repeat_while(BasicBlock *start, Value *condition) {
    BasicBlock *after = new_block(start->getName() + ".done");
    m_builder.CreateCondBr(condition, start, after);
    m_builder.SetInsertPoint(after);
  }

  void read_launch() {
    Type *integer = m_builder.getInt64Ty();
    Type *pointer = m_builder.getPtrTy();
    m_context =
        variable(ArrayType::get(integer, static_cast<unsigned>(context_field::end)), "context");
    // No store in the kernel can change this copy, so captured values stay in registers.
    m_object = memory(m_kernel.object_bytes, Align(m_kernel.object_alignment), "object");
    copy(m_object, m_function->getArg(0));

    m_items = word(1);
    for (size_t axis = 0; axis < 3; ++axis) {
      m_local_size[axis] = word(known_local_size(m_kernel, axis));
      if (known_local_size(m_kernel, axis) == 0)
        m_local_size[axis] = m_builder.CreateZExt(
            load(m_builder.getInt32Ty(), work(), offsetof(tandem_cpu_work, local_size) + 4 * axis),
            integer);
      // Ids that are known to be small need no test for wrapping around.
      m_local_size[axis] = m_builder.CreateAnd(m_local_size[axis], 0xffff);

      m_items = m_builder.CreateNUWMul(m_items, m_local_size[axis]);
      m_group_count[axis] = load(integer, frame(), offsetof(tandem_frame, group_count) + 8 * axis);
      m_global_size[axis] = load(integer, frame(), offsetof(tandem_frame, global_size) + 8 * axis);
      set(context_field::local_size, m_local_size[axis], axis);
      set(context_field::group_count, m_group_count[axis], axis);
      set(context_field::global_size, m_global_size[axis], axis);
    }
    m_shape = m_plan.layout.packs_rows ? per_axis{m_items, word(1), word(1)} : m_local_size;
    m_row_items =
        m_builder.CreateUDiv(m_builder.CreateAdd(m_shape[0], word(lanes() - 1)), word(lanes()));
    m_items = m_builder.CreateNUWMul(m_row_items, m_builder.CreateNUWMul(m_shape[1], m_shape[2]));
    // Arrays start on cache lines. Those of vectors are best not a whole page apart.
    const uint64_t step = lanes() == 1 ? capacity_step : 1;
    set(context_field::capacity,
        m_builder.CreateAnd(m_builder.CreateAdd(m_items, word(step - 1)), -step));

    Value *workspace = load(pointer, work(), offsetof(tandem_cpu_work, workspace));
    m_arrays = byte_offset(m_builder, workspace, m_plan.group_bytes);
    set(context_field::group_scratch, workspace);
    set(context_field::arrays, m_arrays);
    set(context_field::spills, byte_offset(m_builder, m_function->getArg(4), m_plan.group_bytes));
    set(context_field::local_memory, m_function->getArg(3));
    set(context_field::launch_scratch, load(pointer, frame(), offsetof(tandem_frame, scratch)));
  }

  Value *start_additions() {
    constexpr uint64_t bytes = addition_slots * addition_slot_bytes;
    AllocaInst *table = memory(bytes, Align(64), "additions");
    m_builder.CreateMemSet(table, m_builder.getInt8(0), bytes, table->getAlign());
    set(context_field::additions, table);
    return table;
  }

  void settle_additions(Value *table) {
    const auto settle = [&](Value *offset) {
      Value *slot = m_builder.CreateInBoundsPtrAdd(table, offset);
      BasicBlock *after = continue_in("settled");
      m_builder.SetInsertPoint(after->getSinglePredecessor()->getTerminator());
      settle_addition(m_builder, slot);
      m_builder.SetInsertPoint(after);
    };
    for_range("slot", word(0), word(addition_slots * addition_slot_bytes), settle,
              addition_slot_bytes);
  }

  void enter_group(Value *number) {
    m_extent = m_shape;
    for (unsigned axis = 0; axis < 3 && !is_unused_axis(m_kernel, axis); ++axis) {
      Value *id = number;
      if (axis < 2 && !is_unused_axis(m_kernel, axis + 1)) {
        id = m_builder.CreateURem(number, m_group_count[axis]);
        number = m_builder.CreateUDiv(number, m_group_count[axis]);
      }
      set(context_field::group_id, id, axis);
      if (m_kernel.form == TANDEM_FORM_RANGE && !m_plan.layout.packs_rows) {
        Value *left = m_builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, m_global_size[axis],
                                                      m_builder.CreateMul(id, m_local_size[axis]));
        m_extent[axis] = minimum(left, m_local_size[axis]);
      }
    }
  }

  // `body` gets the local ids and the linear local id, and hears whether a vector is known to be
  // full. Returns the innermost back edge.
  BranchInst *for_items(const per_axis &extent, bool sets_tail_apart,
                        function_ref<void(const per_axis &, Value *, bool)> body) {
    BranchInst *innermost = nullptr;
    Value *tail = sets_tail_apart ? m_builder.CreateAnd(extent[0], -lanes()) : word(0);
    for_range("z", word(0), extent[2], [&](Value *z) {
      for_range("y", word(0), extent[1], [&](Value *y) {
        Value *row = m_builder.CreateNUWAdd(m_builder.CreateNUWMul(z, m_shape[1]), y);
        Value *first = m_builder.CreateNUWMul(row, m_row_items);
        const auto along_row = [&](Value *from, Value *to, bool is_full) {
          const auto at = [&](Value *x) {
            Value *place = m_builder.CreateLShr(x, Log2_64(lanes()), "", /*isExact=*/true);
            body({x, y, z}, m_builder.CreateNUWAdd(first, place), is_full);
          };
          innermost = for_range("x", from, to, at, lanes());
        };
        if (sets_tail_apart)
          along_row(word(0), tail, true);
        along_row(tail, extent[0], false);
      });
    });
    return innermost;
  }

  Value *run_item(const per_axis &ids, Value *linear_id, Value *from, bool is_full) {
    for (unsigned axis = 0; axis < 3 && !is_unused_axis(m_kernel, axis); ++axis)
      set(context_field::local_id, ids[axis], axis);
    set(context_field::item, linear_id);
    set(context_field::lane_count,
        is_full ? word(lanes()) : minimum(m_builder.CreateSub(m_extent[0], ids[0]), word(lanes())));
    return m_calls.emplace_back(m_builder.CreateCall(&m_item, {m_object, m_context, from}));
  }

  void mark_parallel(BranchInst &back_edge) {
    if (!m_plan.access_group)
      return;
    LLVMContext &context = m_item.getContext();
    MDNode *parallel = MDNode::get(
        context, {MDString::get(context, "llvm.loop.parallel_accesses"), m_plan.access_group});
    MDNode *loop = MDNode::getDistinct(context, {nullptr, parallel});
    loop->replaceOperandWith(0, loop);
    back_edge.setMetadata(LLVMContext::MD_loop, loop);
  }

  // Each work-item starts from the shared values as they were at the cut, and all end with the
  // same.
  void run_in_lockstep() {
    const cut_plan &cuts = m_plan.cuts;
    AllocaInst *at_cut = memory(cuts.uniform_bytes, cuts.uniform_alignment, "uniforms.at_cut");
    AllocaInst *uniforms = memory(cuts.uniform_bytes, cuts.uniform_alignment, "uniforms");
    AllocaInst *reached = variable(m_builder.getInt32Ty(), "reached");
    set(context_field::uniforms, uniforms);

    // Full vectors need no mask, which is worth a second copy of a short kernel.
    const bool sets_tail_apart = lanes() > 1 && !is_long(m_item);
    SmallVector<BasicBlock *> regions;
    for (int32_t number = kernel_start; number <= cuts.group_cuts; ++number)
      regions.push_back(new_block("region"));
    BasicBlock *done = new_block("regions.done");
    m_builder.CreateBr(regions.front());
    for (int32_t number = kernel_start; number <= cuts.group_cuts; ++number) {
      m_builder.SetInsertPoint(regions[number]);
      copy(at_cut, uniforms);
      m_builder.CreateStore(cut(kernel_end), reached);
      mark_parallel(*for_items(
          m_extent, sets_tail_apart, [&](const per_axis &ids, Value *linear_id, bool is_full) {
            copy(uniforms, at_cut);
            m_builder.CreateStore(run_item(ids, linear_id, cut(number), is_full), reached);
          }));
      SwitchInst *next = m_builder.CreateSwitch(load(reached), done);
      for (const int32_t following : cuts.following[number])
        next->addCase(cut(following), regions[following]);
    }
    m_builder.SetInsertPoint(done);
  }

  Value *record_of(Value *linear_id) {
    return m_builder.CreateInBoundsGEP(
        ArrayType::get(m_builder.getInt8Ty(), m_plan.cuts.item_bytes), m_arrays, linear_id);
  }

  void start_records() {
    for_items(m_shape, false, [&](const per_axis &ids, Value *linear_id, bool) {
      Value *record = record_of(linear_id);
      Value *exists = m_builder.getTrue();
      for (size_t axis = 0; axis < 3; ++axis) {
        m_builder.CreateStore(m_builder.CreateTrunc(ids[axis], m_builder.getInt32Ty()),
                              byte_offset(m_builder, record, 4 + 4 * axis));
        exists = m_builder.CreateAnd(exists, m_builder.CreateICmpULT(ids[axis], m_extent[axis]));
      }
      m_builder.CreateStore(m_builder.CreateSelect(exists, cut(kernel_start), cut(kernel_end)),
                            record);
    });
  }

  // Runs a work-item if it waits at `lowest` or a later cut. Returns where it waits now.
  Value *advance(Value *linear_id, Value *lowest) {
    Type *number = m_builder.getInt32Ty();
    Value *record = record_of(linear_id);
    Value *from = load(number, record);
    BasicBlock *run = new_block("run");
    BasicBlock *after = new_block("run.done");
    m_builder.CreateCondBr(m_builder.CreateICmpSGE(from, lowest), run, after);
    m_builder.SetInsertPoint(run);
    per_axis ids{};
    for (size_t axis = 0; axis < 3; ++axis)
      ids[axis] = m_builder.CreateZExt(load(number, record, 4 + 4 * axis), m_builder.getInt64Ty());
    set(context_field::record, record);
    m_builder.CreateStore(run_item(ids, linear_id, from, false), record);
    m_builder.CreateBr(after);
    m_builder.SetInsertPoint(after);
    return load(number, record);
  }

  void raise(AllocaInst *maximum, Value *value) {
    m_builder.CreateStore(m_builder.CreateBinaryIntrinsic(Intrinsic::smax, load(maximum), value),
                          maximum);
  }

  // Runs the lanes in turn, cut by cut, until each has ended or waits at a group barrier. Returns
  // the highest cut at which one waits.
  Value *run_sub_group(Value *first, Value *end, Value *exchange, Value *other_exchange) {
    AllocaInst *highest = variable(m_builder.getInt32Ty(), "highest");
    BasicBlock *before = m_builder.GetInsertBlock();
    BasicBlock *round = continue_in("round");
    PHINode *lowest = m_builder.CreatePHI(m_builder.getInt32Ty(), 2, "lowest");
    PHINode *sent = m_builder.CreatePHI(m_builder.getPtrTy(), 2, "sent");
    PHINode *received = m_builder.CreatePHI(m_builder.getPtrTy(), 2, "received");
    set(context_field::sent, sent);
    set(context_field::received, received);
    m_builder.CreateStore(word(0), sent);
    m_builder.CreateStore(cut(kernel_end), highest);
    for_range("lane", first, end, [&](Value *lane) { raise(highest, advance(lane, lowest)); });

    ConstantInt *first_sub_group_cut = cut(m_plan.cuts.group_cuts + 1);
    const auto connect = [&](PHINode *phi, Value *at_first, Value *later) {
      phi->addIncoming(at_first, before);
      phi->addIncoming(later, m_builder.GetInsertBlock());
    };
    connect(lowest, cut(kernel_start), first_sub_group_cut);
    connect(sent, exchange, received);
    connect(received, other_exchange, sent);
    Value *result = load(highest);
    repeat_while(round, m_builder.CreateICmpSGE(result, first_sub_group_cut));
    return result;
  }

  // The same where a lane may wait for many rounds. What it has sent stays until it goes on.
  Value *run_parts(Value *first, Value *end, Value *sent, Value *received) {
    const uint64_t width = sub_group_width(m_kernel);
    auto *numbers = FixedVectorType::get(m_builder.getInt32Ty(), width);
    ConstantInt *first_sub_group_cut = cut(m_plan.cuts.group_cuts + 1);
    AllocaInst *cuts = variable(numbers, "cuts");
    AllocaInst *released = variable(m_builder.getInt64Ty(), "released");
    m_builder.CreateStore(m_builder.CreateVectorSplat(width, cut(kernel_end)), cuts);
    m_builder.CreateStore(word(UINT64_MAX), released);
    set(context_field::sent, sent);
    set(context_field::received, received);

    BasicBlock *round = continue_in("round");
    for_range("lane", first, end, [&](Value *item) {
      Value *lane = m_builder.CreateSub(item, first);
      Value *goes_on =
          m_builder.CreateTrunc(m_builder.CreateLShr(load(released), lane), m_builder.getInt1Ty());
      Value *reached =
          advance(item, m_builder.CreateSelect(goes_on, cut(kernel_start), cut(INT32_MAX)));
      m_builder.CreateStore(reached,
                            m_builder.CreateInBoundsGEP(m_builder.getInt32Ty(), cuts, lane));
    });
    Value *masks = m_builder.CreateAlignedLoad(
        numbers, byte_offset(m_builder, sent, exchange_masks_offset(width)), Align(4));
    Value *chosen = lanes_to_release(m_builder, load(cuts), masks, first_sub_group_cut);
    chosen = m_builder.CreateZExt(m_builder.CreateBitCast(chosen, m_builder.getIntNTy(width)),
                                  m_builder.getInt64Ty());
    m_builder.CreateStore(chosen, released);
    m_builder.CreateMemCpy(received, Align(8), sent, Align(8), exchange_masks_offset(width));
    Value *votes = load(m_builder.getInt64Ty(), sent);
    m_builder.CreateStore(m_builder.CreateAnd(votes, chosen), received);
    m_builder.CreateStore(m_builder.CreateAnd(votes, m_builder.CreateNot(chosen)), sent);
    Value *highest = m_builder.CreateIntMaxReduce(load(cuts), /*IsSigned=*/true);
    repeat_while(round, m_builder.CreateICmpSGE(highest, first_sub_group_cut));
    return highest;
  }

  Value *new_exchange(uint64_t width) {
    const uint64_t bytes =
        exchange_masks_offset(width) + (m_plan.has_sub_group_parts ? 4 * width : 0);
    AllocaInst *exchange = memory(bytes, Align(8), "exchange");
    // A shuffle may read from a lane that has sent nothing.
    m_builder.CreateMemSet(exchange, m_builder.getInt8(0), bytes, Align(8));
    return exchange;
  }

  void run_independently() {
    const uint64_t width = sub_group_width(m_kernel);
    Value *exchange = new_exchange(width);
    Value *other_exchange = new_exchange(width);
    AllocaInst *waiting = variable(m_builder.getInt32Ty(), "waiting");
    start_records();
    BasicBlock *phase = continue_in("phase");
    m_builder.CreateStore(cut(kernel_end), waiting);
    const auto run_from = [&](Value *first) {
      if (m_plan.cuts.sub_group_cuts == 0)
        return raise(waiting, advance(first, cut(kernel_start)));
      Value *end = minimum(m_builder.CreateNUWAdd(first, word(width)), m_items);
      raise(waiting, m_plan.has_sub_group_parts
                         ? run_parts(first, end, exchange, other_exchange)
                         : run_sub_group(first, end, exchange, other_exchange));
    };
    for_range("item", word(0), m_items, run_from, m_plan.cuts.sub_group_cuts == 0 ? 1 : width);
    repeat_while(phase, m_builder.CreateICmpNE(load(waiting), cut(kernel_end)));
  }

  Function &m_item;
  const kernel &m_kernel;
  const group_plan &m_plan;
  IRBuilder<> m_builder;
  Function *m_function;
  AllocaInst *m_context = nullptr;
  AllocaInst *m_object = nullptr;
  Value *m_arrays = nullptr;
  Value *m_items = nullptr;
  Value *m_row_items = nullptr;
  per_axis m_local_size{};
  per_axis m_shape{}; // the local size, or one long row if rows are packed
  per_axis m_group_count{};
  per_axis m_global_size{};
  per_axis m_extent{}; // of the current group, less what lies beyond a plain range
  SmallVector<CallInst *> m_calls;
};

} // namespace

Function *make_group_function(Function &item, const kernel &k, const group_plan &plan) {
  Function *groups = group_builder(item, k, plan).build();
  IRBuilder<> builder(item.getContext());
  Function *entry = start_function(builder, item, "tandem.cpu.entry", 3);
  const auto pointer_in_work = [&](uint64_t offset) {
    return builder.CreateLoad(builder.getPtrTy(), byte_offset(builder, entry->getArg(2), offset));
  };
  builder.CreateCall(groups, {entry->getArg(0), entry->getArg(1), entry->getArg(2),
                              pointer_in_work(offsetof(tandem_cpu_work, local_memory)),
                              pointer_in_work(offsetof(tandem_cpu_work, workspace))});
  builder.CreateRetVoid();
  return entry;
}

} // namespace tandem::compiler::cpu
