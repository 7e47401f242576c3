#include "compiler/target/vulkan/emit.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/spirv/integers.hpp"
#include "compiler/target/vulkan/memory_writer.hpp"
#include "compiler/target/vulkan/scalar_writer.hpp"
#include "compiler/target/vulkan/structure.hpp"
#include "compiler/target/vulkan/tile_writer.hpp"

#include <llvm/IR/Module.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using spv::Capability, spv::Op;

// Only an operation gives a vector.
bool can_be_written(const Value &value) {
  Type *type = value.getType();
  if (type->isAggregateType())
    return called_operation(value).has_value();
  return !type->isVectorTy() && !spirv::is_odd_integer(type) &&
         !isa<ConstantExpr, GlobalValue>(value);
}

Error refuse(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  std::string type;
  raw_string_ostream(type) << *instruction.getType();
  return createStringError(call ? "use '" + call->getCalledOperand()->getName() + "'"
                                : Twine("use '") + instruction.getOpcodeName() +
                                      "' with a result of the type '" + type + "' in this way");
}

class emitter {
public:
  emitter(Function &entry, ArrayRef<private_array> arrays)
      : m_entry(entry), m_arrays(arrays), m_memory(m_module, entry) {}

  Expected<shader> run() {
    for (Function &function : *m_entry.getParent())
      if (!function.isDeclaration())
        if (Error problem = write_function(function))
          return problem;
    for (const auto [place, value] : m_incoming)
      m_module.code()[place] = id_of(*value);
    return shader{m_module.finish(id_of(m_entry)), m_memory.pushed(),
                  m_module.is_specialized(offsetof(tandem_vulkan_specialization, features))};
  }

private:
  id id_of(const Value &value) {
    if (const auto *constant = dyn_cast<ConstantData>(&value))
      return m_module.constant(*constant);
    id &known = m_ids[&value];
    return known != 0 ? known : known = m_module.new_id();
  }

  Error write_function(Function &function) {
    const structured_flow flow = structure_flow(function);
    const bool is_entry = &function == &m_entry;
    const auto parameters = drop_begin(function.args(), is_entry ? function.arg_size() : 0);
    SmallVector<operand> types{m_module.type(function.getReturnType())};
    for (const Argument &parameter : parameters)
      types.push_back(m_module.type(parameter.getType()));
    m_module.add(Op::OpFunction,
                 {types.front(), id_of(function), spv::FunctionControlMask::MaskNone,
                  m_module.declare_type(Op::OpTypeFunction, types)});
    for (const Argument &parameter : parameters)
      m_module.add(Op::OpFunctionParameter, {m_module.type(parameter.getType()), id_of(parameter)});
    for (BasicBlock *block : flow.order) {
      m_module.add(Op::OpLabel, {id_of(*block)});
      if (is_entry && block->isEntryBlock())
        m_memory.declare_variables(m_arrays);
      for (const Instruction &instruction : drop_end(*block))
        if (!write(instruction))
          return refuse(instruction);
      write_merge(*block, flow);
      write_terminator(*block->getTerminator());
    }
    m_module.add(Op::OpFunctionEnd);
    return Error::success();
  }

  void write_merge(BasicBlock &block, const structured_flow &flow) {
    const BasicBlock *merge = flow.merge.lookup(&block), *latch = flow.latch.lookup(&block);
    if (latch)
      m_module.add(Op::OpLoopMerge,
                   {id_of(*merge), id_of(*latch),
                    flow.rolled.contains(&block) ? spv::LoopControlMask::DontUnroll
                                                 : spv::LoopControlMask::MaskNone});
    else if (merge)
      m_module.add(Op::OpSelectionMerge, {id_of(*merge), spv::SelectionControlMask::MaskNone});
  }

  void write_terminator(const Instruction &terminator) {
    if (const auto *branch = dyn_cast<BranchInst>(&terminator)) {
      if (branch->isConditional())
        m_module.add(Op::OpBranchConditional,
                     {id_of(*branch->getCondition()), id_of(*branch->getSuccessor(0)),
                      id_of(*branch->getSuccessor(1))});
      else
        m_module.add(Op::OpBranch, {id_of(*branch->getSuccessor(0))});
    } else if (terminator.getNumOperands() != 0) {
      m_module.add(Op::OpReturnValue, {id_of(*terminator.getOperand(0))});
    } else {
      m_module.add(isa<ReturnInst>(terminator) ? Op::OpReturn : Op::OpUnreachable);
    }
  }

  bool write(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    const auto uses = call ? call->args() : instruction.operands();
    if (!can_be_written(instruction) ||
        !all_of(uses, [](const Use &use) { return can_be_written(*use); }))
      return false;
    if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
      write_phi(*phi);
      return true;
    }
    SmallVector<operand> values;
    for (const Use &use : uses)
      values.push_back(id_of(*use));
    id result = 0;
    if (const auto which = called_operation(instruction)) {
      result = write_operation(*call, *which, values);
    } else if (call && !call->getCalledFunction()->isDeclaration()) {
      values.insert(values.begin(), id_of(*call->getCalledFunction()));
      result = m_module.compute(Op::OpFunctionCall, m_module.type(call->getType()), values);
    } else if (result = write_scalar(m_module, instruction, values); result == 0) {
      return false;
    }
    m_ids[&instruction] = result;
    return true;
  }

  void write_phi(const PHINode &phi) {
    constexpr size_t first_pair = 3;
    SmallVector<operand> pairs;
    for (const auto [value, block] : zip(phi.incoming_values(), phi.blocks())) {
      m_incoming.emplace_back(m_module.code().size() + first_pair + pairs.size(), value);
      pairs.append({0, id_of(*block)});
    }
    m_ids[&phi] = m_module.compute(Op::OpPhi, m_module.type(phi.getType()), pairs);
  }

  id write_operation(const CallInst &call, operation which, operands values) {
    const uint64_t literal = literal_argument(call, 0);
    if (which == operation::specialization)
      return m_module.specialization(literal * sizeof(uint32_t));
    if (which == operation::extended)
      return m_module.compute(static_cast<GLSLstd450>(literal), m_module.type(call.getType()),
                              values.drop_front());
    if (which == operation::half_pair)
      return write_half_pair(m_module, static_cast<Op>(literal), values.drop_front());
    if (which >= operation::tile_load)
      return write_tile_operation(m_module, m_memory, call, which, values);
    if (which != operation::instruction)
      return m_memory.write(call, which, values);
    const auto opcode = static_cast<Op>(literal);
    SmallVector<operand> parts(values.drop_front());
    if (opcode == Op::OpSDot) {
      m_module.require(Capability::DotProduct);
      m_module.require(Capability::DotProductInput4x8BitPacked);
      parts.push_back(spv::PackedVectorFormat::PackedVectorFormat4x8Bit);
    } else if (opcode == Op::OpGroupNonUniformBallot) {
      m_module.require(Capability::GroupNonUniformBallot);
    } else if (call.isConvergent()) {
      m_module.require(Capability::GroupNonUniformShuffle);
    }
    if (!call.getType()->isVoidTy())
      return m_module.compute(opcode, m_module.type(call.getType()), parts);
    m_module.add(opcode, parts);
    return 0;
  }

  Function &m_entry;
  ArrayRef<private_array> m_arrays;
  module_writer m_module;
  memory_writer m_memory;
  DenseMap<const Value *, id> m_ids;
  SmallVector<std::pair<size_t, const Value *>> m_incoming; // of phis, by their place in the code
};

} // namespace

Expected<shader> emit(Function &entry, ArrayRef<private_array> arrays) {
  return emitter(entry, arrays).run();
}

} // namespace tandem::compiler::vulkan
