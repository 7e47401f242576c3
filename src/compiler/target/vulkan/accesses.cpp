#include "compiler/target/vulkan/accesses.hpp"

#include "compiler/target/spirv/intrinsics.hpp"
#include "compiler/target/vulkan/atomics.hpp"
#include "compiler/target/vulkan/places.hpp"
#include "compiler/target/vulkan/tiles.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

constexpr uint64_t word_bytes = 4, widest_access = 16;

/// Integers that lie one after another in memory.
class byte_string {
public:
  void append(Value *integer) {
    m_parts.emplace_back(m_bytes, integer);
    m_bytes += integer->getType()->getIntegerBitWidth() / 8;
  }

  Value *read(IRBuilder<> &builder, uint64_t offset, uint64_t bytes) const {
    Type *type = builder.getIntNTy(8 * bytes);
    Value *joined = nullptr;
    for (auto [start, part] : m_parts) {
      if (start >= offset + bytes || start + part->getType()->getIntegerBitWidth() / 8 <= offset)
        continue;
      if (start < offset)
        part = builder.CreateLShr(part, 8 * (offset - start));
      part = builder.CreateZExtOrTrunc(part, type);
      if (start > offset)
        part = builder.CreateShl(part, 8 * (start - offset));
      joined = joined ? builder.CreateOr(part, joined) : part;
    }
    return joined;
  }

private:
  SmallVector<std::pair<uint64_t, Value *>> m_parts;
  uint64_t m_bytes = 0;
};

/// Takes a load or a store of any type and alignment apart, into those that its memory has.
class access_splitter {
public:
  access_splitter(Instruction &access, memory within, uint64_t element_bytes, place_finder &places)
      : m_access(access), m_within(within), m_element_bytes(element_bytes), m_places(places),
        m_builder(&access), m_layout(access.getDataLayout()), m_type(getLoadStoreType(&access)),
        m_bytes(m_layout.getTypeStoreSize(m_type)) {}

  Value *load() {
    byte_string contents;
    for (uint64_t offset = 0, bytes = 0; offset < m_bytes; offset += bytes) {
      bytes = piece_at(offset);
      if (is_parameter() && bytes < word_bytes) {
        contents.append(load_within_word(offset, bytes));
      } else if (bytes <= word_bytes) {
        contents.append(call(operation::load, m_builder.getIntNTy(8 * bytes), offset, bytes));
      } else {
        Value *words = call(operation::load, vector_of(m_builder.getInt32Ty(), bytes / word_bytes),
                            offset, bytes);
        for (const unsigned index : seq<unsigned>(bytes / word_bytes))
          contents.append(m_builder.CreateExtractValue(words, index));
      }
    }
    const FixedVectorType *vector = separable_vector();
    if (!vector)
      return read_scalar(contents, 0, m_type);
    Value *result = PoisonValue::get(m_type);
    const uint64_t step = m_bytes / vector->getNumElements();
    for (const uint64_t index : seq(vector->getNumElements()))
      result = m_builder.CreateInsertElement(
          result, read_scalar(contents, index * step, vector->getElementType()), index);
    return result;
  }

  void store(Value *value) {
    byte_string contents;
    if (const FixedVectorType *vector = separable_vector())
      for (const uint64_t index : seq(vector->getNumElements()))
        contents.append(bits_of(m_builder.CreateExtractElement(value, index)));
    else
      contents.append(bits_of(value));
    for (uint64_t offset = 0, bytes = 0; offset < m_bytes; offset += bytes) {
      bytes = piece_at(offset);
      SmallVector<Value *> words;
      for (uint64_t done = 0; done < bytes; done += word_bytes)
        words.push_back(contents.read(m_builder, offset + done, std::min(bytes, word_bytes)));
      call(operation::store, m_builder.getVoidTy(), offset, bytes, words);
    }
  }

private:
  bool is_parameter() const { return m_within == parameter_memory; }

  const FixedVectorType *separable_vector() const {
    const auto *vector = dyn_cast<FixedVectorType>(m_type);
    return vector && m_layout.typeSizeEqualsStoreSize(vector->getElementType()) ? vector : nullptr;
  }

  uint64_t alignment_at(uint64_t offset) const {
    return commonAlignment(getLoadStoreAlignment(&m_access), offset).value();
  }

  // In global memory a vector needs only the alignment of its words.
  uint64_t piece_at(uint64_t offset) const {
    const uint64_t alignment = alignment_at(offset);
    const uint64_t most = m_within == global_memory && alignment >= word_bytes
                              ? widest_access
                              : std::min(alignment, m_element_bytes);
    return bit_floor(std::min(most, m_bytes - offset));
  }

  Value *call(operation which, Type *result, uint64_t offset, uint64_t bytes,
              ArrayRef<Value *> words = {}) {
    SmallVector<Value *> operands{
        m_places.place(m_builder, *address_of(m_access), m_within, offset, bytes),
        m_builder.getInt32(std::min(alignment_at(offset), widest_access)),
        m_builder.getInt1(m_access.isVolatile())};
    append_range(operands, words);
    CallInst *made = call_operation(m_builder, which, m_within, result, operands);
    if (!is_parameter())
      made->setMemoryEffects(m_access.mayWriteToMemory() ? MemoryEffects::unknown()
                                                         : MemoryEffects::readOnly());
    return made;
  }

  Value *load_within_word(uint64_t offset, uint64_t bytes) {
    Value *place = m_places.place(m_builder, *address_of(m_access), m_within, offset, 1);
    Value *word = call_operation(m_builder, operation::load, m_within, m_builder.getInt32Ty(),
                                 m_builder.CreateLShr(place, 2));
    Value *shift = m_builder.CreateShl(m_builder.CreateAnd(place, word_bytes - 1), 3);
    return m_builder.CreateTrunc(m_builder.CreateLShr(word, shift), m_builder.getIntNTy(8 * bytes));
  }

  // Padding may be poison, which must not spoil the bytes beside it.
  Value *bits_of(Value *value) {
    Type *type = value->getType();
    if (isa<UndefValue>(value))
      value = Constant::getNullValue(type);
    else if (m_layout.getTypeStoreSize(type) < std::min(m_bytes, word_bytes))
      value = m_builder.CreateFreeze(value);
    return m_builder.CreateZExt(m_builder.CreateBitOrPointerCast(
                                    value, m_builder.getIntNTy(m_layout.getTypeSizeInBits(type))),
                                m_builder.getIntNTy(m_layout.getTypeStoreSizeInBits(type)));
  }

  Value *read_scalar(const byte_string &contents, uint64_t offset, Type *type) {
    Value *bits = contents.read(m_builder, offset, m_layout.getTypeStoreSize(type));
    return m_builder.CreateBitOrPointerCast(
        m_builder.CreateTrunc(bits, m_builder.getIntNTy(m_layout.getTypeSizeInBits(type))), type);
  }

  Instruction &m_access;
  memory m_within;
  uint64_t m_element_bytes; // the most that the memory gives at once
  place_finder &m_places;
  IRBuilder<> m_builder;
  const DataLayout &m_layout;
  Type *m_type;
  uint64_t m_bytes;
};

// These may name nothing but a variable itself, and would count as letting it escape.
void drop_hints(Function &entry) {
  for (Instruction &instruction : make_early_inc_range(instructions(entry)))
    if (const auto *call = dyn_cast<IntrinsicInst>(&instruction); call && spirv::is_hint(*call))
      replace(instruction, call->use_empty() ? nullptr : PoisonValue::get(call->getType()));
}

// No other work-item sees such memory.
SmallVector<memory_access> without_private_atomics(ArrayRef<memory_access> accesses) {
  SmallVector<memory_access> plain;
  for (const auto [access, within] : accesses) {
    if (within <= local_memory || isa<LoadInst, StoreInst>(access)) {
      plain.push_back({access, within});
      continue;
    }
    Value *address = *address_of(*access);
    Instruction *before = access->getPrevNode(), *after = access->getNextNode();
    if (auto *update = dyn_cast<AtomicRMWInst>(access))
      lowerAtomicRMWInst(update);
    else
      lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(access));
    for (Instruction *added = after->getPrevNode(); added != before; added = added->getPrevNode())
      if (getLoadStorePointerOperand(added) == address)
        plain.push_back({added, within});
  }
  return plain;
}

// An element is no wider than any access, so that no store has to read.
std::vector<private_array> shape_variables(const memory_map &map,
                                           ArrayRef<memory_access> accesses) {
  std::vector<private_array> arrays(map.variables().size(), {word_bytes, 0});
  for (const auto [access, within] : accesses) {
    if (within < first_variable)
      continue;
    const uint64_t bytes = access->getDataLayout().getTypeStoreSize(getLoadStoreType(access));
    uint64_t &element = arrays[within - first_variable].element_bytes;
    element = std::min(element, commonAlignment(getLoadStoreAlignment(access), bytes).value());
  }
  for (const auto [array, variable] : zip(arrays, map.variables()))
    array.count =
        divideCeil(std::max<uint64_t>(*variable->getAllocationSize(variable->getDataLayout()), 1),
                   array.element_bytes);
  return arrays;
}

} // namespace

Expected<std::vector<private_array>> lower_accesses(Function &entry) {
  drop_hints(entry);
  lower_fences(entry);
  memory_map map(entry);
  const SmallVector<memory_access> accesses = without_private_atomics(map.separate_accesses());
  std::vector<private_array> arrays = shape_variables(map, accesses);
  place_finder places(entry, map);
  place_tiles(entry, places);

  // A loaded pointer has to stay until the places that depend on it are known.
  SmallVector<Value *> results;
  for (const auto [access, within] : accesses) {
    Value *&result = results.emplace_back();
    if (access->isAtomic() && within <= local_memory) {
      if (Error problem = lower_atomic(*access, within, places).moveInto(result))
        return problem;
      continue;
    }
    const uint64_t element_bytes = within <= local_memory ? widest_access
                                   : within < first_variable
                                       ? word_bytes
                                       : arrays[within - first_variable].element_bytes;
    access_splitter splitter(*access, within, element_bytes, places);
    if (isa<LoadInst>(access))
      result = splitter.load();
    else if (within != parameter_memory)
      splitter.store(access->getOperand(0));
  }
  for (const auto [access, result] : zip(accesses, results))
    replace(*access.instruction, result);
  map.replace_origins();
  return arrays;
}

} // namespace tandem::compiler::vulkan
