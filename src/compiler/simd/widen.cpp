#include "compiler/simd/widen.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/outline/stranded_values.hpp"
#include "compiler/simd/counted_loop.hpp"
#include "compiler/simd/prepare.hpp"
#include "compiler/simd/private_memory.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

// Lanes leave their mask and the values of phis in variables of the block that they go to. It
// takes them out when its turn comes, so the variables are empty whenever no lane waits.
struct landing {
  BasicBlock *start = nullptr;
  AllocaInst *mask = nullptr;
  SmallVector<AllocaInst *> values;
  bool may_be_idle = false;
};

class function_widener {
public:
  function_widener(const widening &work, const control_plan &control)
      : m_work(work), m_builder(work.builder), m_control(control) {}

  // The scalar blocks stay behind, with nothing leading to them.
  void widen(Function &function) {
    BasicBlock &scalar_entry = function.getEntryBlock();
    m_builder.SetInsertPoint(
        BasicBlock::Create(function.getContext(), "", &function, &scalar_entry));
    Value *count = call_query(m_builder, builtin::lane_count);
    m_all_lanes = m_builder.CreateICmpULT(m_builder.sequence(m_builder.getInt32(0), 1),
                                          m_builder.splat(count));
    for (Instruction &instruction : scalar_entry)
      if (isa<AllocaInst>(instruction))
        widen_instruction(m_work, instruction);
    for (BasicBlock *block : m_control.order())
      prepare_landing(*block);
    m_builder.CreateBr(m_landings[&scalar_entry].start);
    for (BasicBlock *block : m_control.order())
      widen(*block);
  }

private:
  Constant *no_lanes() const { return Constant::getNullValue(m_all_lanes->getType()); }

  void prepare_landing(BasicBlock &block) {
    landing &place = m_landings[&block];
    place.start = m_builder.new_block(block.getName());
    place.mask = m_builder.new_variable(m_all_lanes->getType());
    m_builder.CreateStore(no_lanes(), place.mask);
    for (const PHINode &phi : block.phis()) {
      const shape form = m_builder.shapes.of(phi);
      if (!form.is_varying())
        place.values.push_back(m_builder.new_variable(phi.getType()));
      if (form.is_likely())
        place.values.push_back(m_builder.new_variable(m_builder.getInt1Ty()));
      if (!form.is_strided())
        for (Type *scalar : scalars_in(phi.getType()))
          place.values.push_back(m_builder.new_variable(m_builder.vector_of(scalar)));
    }
  }

  Value *load(AllocaInst *variable) {
    return m_builder.CreateLoad(variable->getAllocatedType(), variable);
  }

  void land(BasicBlock &block) {
    const landing &place = m_landings[&block];
    m_builder.SetInsertPoint(place.start);
    m_builder.SetCurrentDebugLocation(DebugLoc());
    m_builder.has_all_lanes = m_control.has_all_lanes(block);
    m_builder.may_be_idle = place.may_be_idle && !m_builder.has_all_lanes;
    m_builder.mask = m_builder.has_all_lanes ? m_all_lanes : load(place.mask);
    take_arrivals(block);
  }

  void take_arrivals(BasicBlock &block) {
    const landing &place = m_landings[&block];
    m_builder.CreateStore(no_lanes(), place.mask);
    size_t next = 0;
    const auto take = [&] {
      AllocaInst *variable = place.values[next++];
      Value *value = load(variable);
      m_builder.CreateStore(PoisonValue::get(value->getType()), variable);
      return value;
    };
    for (const PHINode &phi : block.phis()) {
      const shape form = m_builder.shapes.of(phi);
      wide_value wide;
      wide.first = form.is_varying() ? nullptr : take();
      wide.holds = form.is_likely() ? take() : nullptr;
      if (!form.is_strided())
        for (size_t parts = scalars_in(phi.getType()).size(); parts > 0; --parts)
          wide.all.push_back(take());
      m_builder.define(phi, std::move(wide));
    }
  }

  void send(BasicBlock &block, BasicBlock &target, Value *lanes) {
    const landing &place = m_landings[&target];
    const bool has_company = m_control.waits(target, block);
    m_builder.CreateStore(has_company ? m_builder.CreateOr(load(place.mask), lanes) : lanes,
                          place.mask);
    size_t next = 0;
    const auto leave = [&](Value *value) {
      AllocaInst *variable = place.values[next++];
      m_builder.CreateStore(
          has_company ? m_builder.CreateSelect(lanes, value, load(variable)) : value, variable);
    };
    for (const PHINode &phi : target.phis()) {
      const shape form = m_builder.shapes.of(phi);
      Value *incoming = phi.getIncomingValueForBlock(&block);
      if (!form.is_varying())
        leave(m_builder.first(incoming));
      if (form.is_likely())
        leave(m_builder.holds(incoming));
      if (!form.is_strided())
        for_each(m_builder.all(incoming), leave);
    }
  }

  void go_on(BasicBlock &block, ArrayRef<BasicBlock *> targets) {
    BasicBlock &next = m_control.next(block, targets);
    m_landings[&next].may_be_idle |=
        m_builder.may_be_idle || targets.size() != 1 || targets.front() != &next;
    m_builder.CreateBr(m_landings[&next].start);
  }

  bool is_harmless_when_idle(const Instruction &instruction) const {
    if (const Value *address = getLoadStorePointerOperand(&instruction)) {
      const shape place = m_builder.shapes.of(*address);
      const uint64_t bytes =
          instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
      if (place == shape{shape::form::strided, static_cast<int64_t>(bytes)})
        return !instruction.isAtomic() && !instruction.isVolatile() &&
               !getLoadStoreType(&instruction)->isVectorTy() &&
               !getLoadStoreType(&instruction)->isAggregateType() && (bytes == 4 || bytes == 8) &&
               m_work.processor.masks(8 * bytes) && !is_interleaved(instruction);
    }
    const auto is_plain = [](const Value *value) {
      return VectorType::isValidElementType(value->getType());
    };
    return isa<PHINode>(instruction) ||
           (isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, GetElementPtrInst>(
                instruction) &&
            !instruction.isIntDivRem() && instruction.getOpcode() != Instruction::FRem &&
            is_plain(&instruction) && all_of(instruction.operand_values(), is_plain));
  }

  // A short block costs less than a branch around it that is hard to predict.
  bool may_run_idle(BasicBlock &block) const {
    constexpr size_t longest = 12;
    const BasicBlock *only_target = block.getUniqueSuccessor();
    return block.size() <= longest &&
           (only_target ? !m_control.starts_loop(*only_target) : m_builder.shapes.splits(block)) &&
           all_of(drop_end(block),
                  [&](const Instruction &each) { return is_harmless_when_idle(each); });
  }

  void skip_if_idle(BasicBlock &block) {
    BasicBlock *run = m_builder.new_block("some");
    BasicBlock *skip = m_builder.new_block("none");
    m_builder.CreateCondBr(m_builder.CreateIsNotNull(m_builder.bits_of(m_builder.mask)), run, skip);
    m_builder.SetInsertPoint(skip);
    go_on(block, {});
    m_builder.SetInsertPoint(run);
    m_builder.may_be_idle = false;
  }

  Value *takes_edge(Instruction &exit, const BasicBlock &target) {
    Value *condition = m_builder.vector(exit.getOperand(0));
    auto *choice = dyn_cast<SwitchInst>(&exit);
    if (!choice)
      return exit.getSuccessor(0) == &target ? condition : m_builder.CreateNot(condition);
    // The default's lanes are those that no case takes elsewhere.
    const bool is_default = choice->getDefaultDest() == &target;
    Value *matches = no_lanes();
    for (const auto &row : choice->cases())
      if ((row.getCaseSuccessor() == &target) != is_default)
        matches = m_builder.CreateOr(
            m_builder.CreateICmpEQ(condition, m_builder.splat(row.getCaseValue())), matches);
    return is_default ? m_builder.CreateNot(matches) : matches;
  }

  void leave(BasicBlock &block) {
    Instruction &exit = *block.getTerminator();
    m_builder.SetCurrentDebugLocation(exit.getDebugLoc());
    const SmallVector<BasicBlock *> targets = distinct_successors(block);
    if (targets.size() == 1 || m_builder.shapes.splits(block)) {
      for (BasicBlock *target : targets)
        send(block, *target,
             targets.size() == 1
                 ? m_builder.mask
                 : m_builder.CreateLogicalAnd(m_builder.mask, takes_edge(exit, *target)));
      return go_on(block, targets);
    }
    Instruction *branch = m_builder.Insert(exit.clone());
    if (!targets.empty())
      branch->setOperand(0, m_builder.first(exit.getOperand(0)));
    for (BasicBlock *target : targets) {
      m_builder.SetInsertPoint(m_builder.new_block("edge"));
      branch->replaceSuccessorWith(target, m_builder.GetInsertBlock());
      send(block, *target, m_builder.mask);
      go_on(block, target);
    }
  }

  // A variable must not end for all lanes while some still use it.
  bool is_left_out(const Instruction &instruction) const {
    if (isa<LifetimeIntrinsic>(instruction))
      return any_of(instruction.getOperand(0)->users(), [&](const User *user) {
        const auto *marker = dyn_cast<LifetimeIntrinsic>(user);
        return marker && !m_control.has_all_lanes(*marker->getParent());
      });
    return isa<PHINode, AllocaInst>(instruction) ||
           called_builtin(instruction) == builtin::sub_group_barrier;
  }

  void widen_body(BasicBlock &block, const widening &work) const {
    for (Instruction &instruction : drop_end(block))
      if (!is_left_out(instruction))
        widen_instruction(work, instruction);
  }

  // It passes the latch by, as that sends the values of the masked copy.
  void leave_full_rounds(BasicBlock &block, const counted_loop &loop) {
    Value *staying = takes_edge(*block.getTerminator(), *loop.latch);
    send(block, *loop.exit, m_builder.CreateNot(staying));
    send(*loop.latch, block, staying);
    BasicBlock *done = m_builder.new_block("full.done");
    m_builder.CreateCondBr(m_builder.CreateIsNotNull(m_builder.bits_of(staying)),
                           m_landings[&block].start, done);
    m_builder.SetInsertPoint(done);
    go_on(*loop.latch, {});
  }

  // A copy of the loop runs without masks while all lanes stay in it. The other takes the rest.
  void run_full_rounds(BasicBlock &block, const counted_loop &loop) {
    landing &place = m_landings[&block];
    BasicBlock *round = m_builder.new_block("full");
    BasicBlock *again = m_builder.new_block("full.again");
    BasicBlock *parting = m_builder.new_block("full.last");
    m_builder.SetInsertPoint(std::exchange(place.start, m_builder.new_block(block.getName())));
    m_builder.SetCurrentDebugLocation(DebugLoc());
    Value *absent = m_builder.bits_of(m_builder.CreateNot(load(place.mask)));
    m_builder.CreateCondBr(m_builder.CreateIsNull(absent), round, place.start);

    m_builder.SetInsertPoint(round);
    m_builder.has_all_lanes = true;
    m_builder.may_be_idle = false;
    m_builder.mask = Constant::getAllOnesValue(m_all_lanes->getType());
    take_arrivals(block);
    widen_body(block, {m_builder, m_work.processor, [](const Instruction &, StringRef) {}});
    m_builder.CreateCondBr(loop.all_lanes_go_on(m_builder), again, parting);

    m_builder.SetInsertPoint(again);
    send(*loop.latch, block, m_builder.mask);
    m_builder.CreateBr(round);
    m_builder.SetInsertPoint(parting);
    leave_full_rounds(block, loop);
  }

  void widen(BasicBlock &block) {
    if (const std::optional<counted_loop> loop = counted_loop::around(block, m_builder.shapes))
      run_full_rounds(block, *loop);
    land(block);
    if (m_builder.may_be_idle && !may_run_idle(block))
      skip_if_idle(block);
    widen_body(block, m_work);
    leave(block);
  }

  const widening &m_work;
  lane_builder &m_builder;
  const control_plan &m_control;
  Value *m_all_lanes = nullptr;
  DenseMap<const BasicBlock *, landing> m_landings;
};

} // namespace

void widen(Function &function, unsigned lanes, const machine &processor, slow_listener is_slow) {
  share_out_private_memory(function, lanes);
  normalise_control(function);
  control_plan control(function);
  const shapes known(control, lanes);
  lane_builder builder(function, known, lanes);
  const widening work{builder, processor, is_slow};
  function_widener(work, control).widen(function);
  EliminateUnreachableBlocks(function);
  demote_stranded_values(function); // no lane takes a path that skips a definition
  run_passes(function, "mem2reg,instsimplify,early-cse,simplifycfg,adce");
}

} // namespace tandem::compiler::simd
