#include "compiler/target/vulkan/module_writer.hpp"

#include "compiler/target/vulkan/tile_writer.hpp"

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using spv::Capability, spv::Op;

constexpr uint32_t version = 0x10600;

SmallVector<operand> literal_string(StringRef text) {
  SmallVector<operand> words(text.size() / 4 + 1, 0);
  for (const auto [index, character] : enumerate(text.bytes()))
    words[index / 4].word |= uint32_t{character} << (index % 4 * 8);
  return words;
}

} // namespace

void module_writer::write(section &words, Op opcode, operands first, operands rest) {
  words.push_back((1 + first.size() + rest.size()) << spv::WordCountShift | to_underlying(opcode));
  for (const operand part : concat<const operand>(first, rest))
    words.push_back(part.word);
}

void module_writer::require(Capability capability, const char *extension) {
  require(capability);
  m_extensions.insert(extension);
}

void module_writer::decorate(id target, spv::Decoration decoration, operands values) {
  write(m_decorations, Op::OpDecorate, {target, decoration}, values);
}

id module_writer::declare(Op opcode, operands before, operands after) {
  section key;
  write(key, opcode, before, after);
  id &known = m_declared[key];
  if (known == 0) {
    SmallVector<operand> first(before);
    first.push_back(known = new_id());
    write(m_declarations, opcode, first, after);
  }
  return known;
}

id module_writer::declare_type(Op opcode, operands parts) { return declare(opcode, {}, parts); }

id module_writer::declare_constant(Op opcode, id type, operands parts) {
  return declare(opcode, {type}, parts);
}

id module_writer::integer_type(unsigned bits) {
  if (bits == 1)
    return declare_type(Op::OpTypeBool);
  if (bits != 32)
    require(bits == 8 ? Capability::Int8 : bits == 16 ? Capability::Int16 : Capability::Int64);
  return declare_type(Op::OpTypeInt, {bits, 0});
}

id module_writer::type(Type *type) {
  if (const id known = m_translated.lookup(type))
    return known;
  if (const auto *tile = dyn_cast<TargetExtType>(type))
    return declare_tile_type(*this, *tile);
  if (type->isDoubleTy())
    require(Capability::Float64);
  const id made = type->isVoidTy() ? declare_type(Op::OpTypeVoid)
                  : type->isStructTy()
                      ? declare_type(Op::OpTypeVector, {this->type(type->getStructElementType(0)),
                                                        type->getStructNumElements()})
                  : type->isFloatTy() || type->isDoubleTy()
                      ? declare_type(Op::OpTypeFloat, {type->getScalarSizeInBits()})
                      : integer_type(type->isPointerTy() ? 64 : type->getScalarSizeInBits());
  return m_translated[type] = made;
}

id module_writer::pointer_type(spv::StorageClass storage, id pointee) {
  return declare_type(Op::OpTypePointer, {storage, pointee});
}

id module_writer::block_type(id element, uint32_t stride, id length) {
  const id array = new_id(), block = new_id();
  write(m_declarations, Op::OpTypeArray, {array, element, length});
  write(m_declarations, Op::OpTypeStruct, {block, array});
  decorate(array, spv::Decoration::ArrayStride, {stride});
  decorate(block, spv::Decoration::Block);
  write(m_decorations, Op::OpMemberDecorate, {block, 0, spv::Decoration::Offset, 0});
  return block;
}

// What is undefined becomes zero.
id module_writer::constant(const Constant &value) {
  if (const id known = m_translated.lookup(&value))
    return known;
  if (auto *tile = dyn_cast<TargetExtType>(value.getType()))
    return zero_tile(*this, *tile);
  const auto *real = dyn_cast<ConstantFP>(&value);
  const auto *integer = dyn_cast<ConstantInt>(&value);
  const APInt bits = real      ? real->getValue().bitcastToAPInt()
                     : integer ? integer->getValue()
                               : APInt();
  const id its_type = type(value.getType());
  SmallVector<operand> words{bits.getZExtValue()};
  if (bits.getBitWidth() == 64)
    words.push_back(bits.getZExtValue() >> 32);
  const id made =
      !real && !integer ? declare_constant(Op::OpConstantNull, its_type, {})
      : bits.getBitWidth() != 1
          ? declare_constant(Op::OpConstant, its_type, words)
          : declare_constant(bits.isOne() ? Op::OpConstantTrue : Op::OpConstantFalse, its_type, {});
  return m_translated[&value] = made;
}

id module_writer::word_constant(uint32_t value) {
  return declare_constant(Op::OpConstant, integer_type(32), {value});
}

id module_writer::specialization(size_t offset) {
  id &known = m_specializations[offset];
  if (known == 0) {
    constexpr uint32_t placeholder = 16; // valid for each of them
    const id word = integer_type(32);
    write(m_declarations, Op::OpSpecConstant, {word, known = new_id(), placeholder});
    decorate(known, spv::Decoration::SpecId, {offset / sizeof(uint32_t)});
  }
  return known;
}

id module_writer::global_variable(spv::StorageClass storage, id pointee) {
  const id pointer = pointer_type(storage, pointee);
  write(m_declarations, Op::OpVariable, {pointer, m_interface.emplace_back(new_id()), storage});
  return m_interface.back();
}

id module_writer::compute(Op opcode, id type, operands parts) {
  const id result = new_id();
  write(m_code, opcode, {type, result}, parts);
  return result;
}

id module_writer::compute(GLSLstd450 function, id type, operands parts) {
  const id result = new_id();
  write(m_code, Op::OpExtInst, {type, result, m_extended_set, function}, parts);
  return result;
}

std::vector<uint32_t> module_writer::finish(id entry) {
  const id items = specialization(offsetof(tandem_vulkan_specialization, group_items));
  const id one = word_constant(1);
  m_capabilities.insert({Capability::Shader, Capability::PhysicalStorageBufferAddresses,
                         Capability::VulkanMemoryModel, Capability::VulkanMemoryModelDeviceScope});
  section words{spv::MagicNumber, version, 0, m_bound, 0};
  for (const Capability capability : m_capabilities)
    write(words, Op::OpCapability, {capability});
  for (const StringRef extension : m_extensions)
    write(words, Op::OpExtension, literal_string(extension));
  write(words, Op::OpExtInstImport, {m_extended_set}, literal_string("GLSL.std.450"));
  write(words, Op::OpMemoryModel,
        {spv::AddressingModel::PhysicalStorageBuffer64, spv::MemoryModel::Vulkan});
  SmallVector<operand> description = literal_string("main");
  append_range(description, m_interface);
  write(words, Op::OpEntryPoint, {spv::ExecutionModel::GLCompute, entry}, description);
  write(words, Op::OpExecutionModeId, {entry, spv::ExecutionMode::LocalSizeId, items, one, one});
  for (const section *part : {&m_decorations, &m_declarations, &m_code})
    append_range(words, *part);
  return words;
}

} // namespace tandem::compiler::vulkan
