#include "compiler/target/vulkan/memory_writer.hpp"

#include "compiler/builtins.hpp"

#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using spv::Capability, spv::Decoration, spv::Op, spv::StorageClass;

constexpr const char *explicit_layout = "SPV_KHR_workgroup_memory_explicit_layout";

memory memory_of(const CallInst &call) { return static_cast<memory>(literal_argument(call, 0)); }

} // namespace

// Pushing is the quicker way, where the kernel reads few words and knows which.
std::optional<std::vector<uint16_t>> words_to_push(const Function &entry) {
  std::set<uint16_t> words;
  for (const Instruction &instruction : instructions(entry)) {
    if (called_operation(instruction) != operation::load ||
        memory_of(cast<CallInst>(instruction)) != parameter_memory)
      continue;
    const auto *index = dyn_cast<ConstantInt>(instruction.getOperand(1));
    if (!index || index->uge(TANDEM_VULKAN_PARAMETER_BYTES / sizeof(uint32_t)))
      return std::nullopt;
    words.insert(index->getZExtValue());
  }
  if (words.size() > TANDEM_VULKAN_PUSHED_WORDS)
    return std::nullopt;
  return std::vector(words.begin(), words.end());
}

memory_writer::memory_writer(module_writer &module, const Function &entry)
    : m_module(module), m_pushed(words_to_push(entry)) {}

void memory_writer::declare_variables(ArrayRef<private_array> arrays) {
  for (const auto [element_bytes, count] : arrays) {
    const id array = m_module.declare_type(
        Op::OpTypeArray, {m_module.integer_type(8 * element_bytes), m_module.word_constant(count)});
    m_variables.push_back(m_module.compute(Op::OpVariable,
                                           m_module.pointer_type(StorageClass::Function, array),
                                           {StorageClass::Function}));
  }
}

id memory_writer::write(const CallInst &call, operation which, operands values) {
  if (which == operation::input)
    return input(static_cast<spv::BuiltIn>(literal_argument(call, 0)), literal_argument(call, 1));
  if (which == operation::atomic)
    return atomic(call, values);
  if (which == operation::load) {
    SmallVector<operand> parts{pointer_to(call, call.getType(), values[1].word)};
    parts.append(access_flags(call));
    return m_module.compute(Op::OpLoad, m_module.type(call.getType()), parts);
  }
  constexpr unsigned first_word = 4;
  const operands words = values.drop_front(first_word);
  Type *type = call.getArgOperand(first_word)->getType();
  operand stored = words.front();
  if (words.size() > 1) {
    type = vector_of(type, words.size());
    stored = m_module.compute(Op::OpCompositeConstruct, m_module.type(type), words);
  }
  SmallVector<operand> parts{pointer_to(call, type, values[1].word), stored};
  parts.append(access_flags(call));
  m_module.add(Op::OpStore, parts);
  return 0;
}

id memory_writer::input(spv::BuiltIn which, uint32_t axis) {
  const id word = m_module.integer_type(32);
  const id triple = m_module.declare_type(Op::OpTypeVector, {word, 3});
  id &variable = m_inputs[which];
  if (variable == 0) {
    variable = m_module.global_variable(StorageClass::Input, triple);
    m_module.decorate(variable, Decoration::BuiltIn, {which});
  }
  return m_module.compute(Op::OpCompositeExtract, word,
                          {m_module.compute(Op::OpLoad, triple, {variable}), axis});
}

id memory_writer::pointer_to(const CallInst &call, Type *accessed, id place) {
  const memory within = memory_of(call);
  const id type = m_module.type(accessed);
  const uint32_t bytes = call.getDataLayout().getTypeStoreSize(accessed);
  if (within == global_memory) {
    if (bytes < sizeof(uint32_t))
      m_module.require(bytes == 1 ? Capability::StorageBuffer8BitAccess
                                  : Capability::StorageBuffer16BitAccess);
    return m_module.compute(Op::OpConvertUToPtr,
                            m_module.pointer_type(StorageClass::PhysicalStorageBuffer, type),
                            {place});
  }
  if (within == local_memory)
    return local_pointer(accessed, bytes, place);
  if (within == parameter_memory)
    return parameter(*call.getArgOperand(1), place);
  return m_module.compute(Op::OpAccessChain, m_module.pointer_type(StorageClass::Function, type),
                          {m_variables[within - first_variable], place});
}

id memory_writer::local_pointer(Type *accessed, uint32_t bytes, id place) {
  const id pointer = m_module.pointer_type(StorageClass::Workgroup, m_module.type(accessed));
  return m_module.compute(Op::OpAccessChain, pointer,
                          {local_view(accessed, bytes), m_module.word_constant(0), place});
}

id memory_writer::parameter(const Value &index, id place) {
  const StorageClass storage = m_pushed ? StorageClass::PushConstant : StorageClass::Uniform;
  const id word = m_module.integer_type(32);
  if (m_parameters == 0) {
    const id length = m_module.word_constant(
        m_pushed ? m_pushed->size() : TANDEM_VULKAN_PARAMETER_BYTES / sizeof(uint32_t));
    m_parameters =
        m_module.global_variable(storage, m_module.block_type(word, sizeof(uint32_t), length));
    if (!m_pushed) {
      m_module.decorate(m_parameters, Decoration::DescriptorSet, {0});
      m_module.decorate(m_parameters, Decoration::Binding, {0});
    }
  }
  if (m_pushed)
    place = m_module.word_constant(find(*m_pushed, cast<ConstantInt>(index).getZExtValue()) -
                                   m_pushed->begin());
  return m_module.compute(Op::OpAccessChain, m_module.pointer_type(storage, word),
                          {m_parameters, m_module.word_constant(0), place});
}

// All views lie over the same bytes.
id memory_writer::local_view(Type *element, uint32_t bytes) {
  id &view = m_local_views[element];
  if (view != 0)
    return view;
  m_module.require(Capability::WorkgroupMemoryExplicitLayoutKHR, explicit_layout);
  if (bytes < sizeof(uint32_t))
    m_module.require(bytes == 1 ? Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR
                                : Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR);
  const id all = m_module.specialization(offsetof(tandem_vulkan_specialization, local_bytes));
  const id length = m_module.declare_constant(Op::OpSpecConstantOp, m_module.integer_type(32),
                                              {Op::OpUDiv, all, m_module.word_constant(bytes)});
  view = m_module.global_variable(StorageClass::Workgroup,
                                  m_module.block_type(m_module.type(element), bytes, length));
  m_module.decorate(view, Decoration::Aliased);
  return view;
}

// Barriers order only the accesses that are not private. A volatile one also passes the caches.
SmallVector<operand> memory_writer::access_flags(const CallInst &call) {
  using mask = spv::MemoryAccessMask;
  const bool is_global = memory_of(call) == global_memory;
  if (!is_global && memory_of(call) != local_memory)
    return {};
  mask flags = mask::NonPrivatePointer;
  SmallVector<operand> parts{0};
  if (is_global) {
    flags = flags | mask::Aligned;
    parts.push_back(literal_argument(call, 2));
  }
  if (literal_argument(call, 3) != 0) {
    flags = flags | mask::Volatile |
            (call.getType()->isVoidTy() ? mask::MakePointerAvailable : mask::MakePointerVisible);
    parts.push_back(m_module.word_constant(
        to_underlying(is_global ? spv::Scope::Device : spv::Scope::Workgroup)));
  }
  parts.front() = flags;
  return parts;
}

id memory_writer::atomic(const CallInst &call, operands values) {
  constexpr unsigned scope = 3, first_value = 4;
  const auto opcode = static_cast<Op>(literal_argument(call, 2));
  Type *type =
      opcode == Op::OpAtomicStore ? call.getArgOperand(first_value)->getType() : call.getType();
  if (type->isFloatingPointTy())
    m_module.require(type->isFloatTy() ? Capability::AtomicFloat32AddEXT
                                       : Capability::AtomicFloat64AddEXT,
                     "SPV_EXT_shader_atomic_float_add");
  else if (type->isIntegerTy(64))
    m_module.require(Capability::Int64Atomics);
  const id relaxed = m_module.word_constant(0);
  SmallVector<operand> parts{pointer_to(call, type, values[1].word), values[scope], relaxed};
  if (opcode == Op::OpAtomicCompareExchange)
    parts.push_back(relaxed);
  append_range(parts, values.drop_front(first_value));
  if (opcode != Op::OpAtomicStore)
    return m_module.compute(opcode, m_module.type(type), parts);
  m_module.add(opcode, parts);
  return 0;
}

} // namespace tandem::compiler::vulkan
