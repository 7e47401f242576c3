#include "compiler/simd/operations.hpp"
#include "compiler/simd/private_memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

// Up to this many elements apart, moving all that lies between beats a gather.
constexpr int64_t widest_spacing = 4;

// Whether `value` is a sum with a term whose stride is a number that only run time tells.
bool has_unknown_stride(const Value &value, const shapes &known, unsigned depth = 6) {
  if (depth == 0 || !known.of(value).is_varying())
    return false;
  const auto &step = cast<Instruction>(value);
  if (step.getOpcode() == Instruction::Mul)
    return any_of(step.operand_values(), [&](const Value *factor) {
      return !isa<Constant>(factor) && known.of(*factor).is_uniform();
    });
  return (isa<GetElementPtrInst, CastInst>(step) || step.getOpcode() == Instruction::Add) &&
         any_of(step.operand_values(),
                [&](const Value *term) { return has_unknown_stride(*term, known, depth - 1); });
}

class access_widener {
public:
  access_widener(const widening &work, Instruction &access)
      : m_work(work), m_builder(work.builder), m_access(access),
        m_address(getLoadStorePointerOperand(&access)),
        m_stored(isa<StoreInst>(access) ? access.getOperand(0) : nullptr),
        m_type(getLoadStoreType(&access)), m_alignment(getLoadStoreAlignment(&access)),
        m_bits(access.getDataLayout().getTypeSizeInBits(m_type)) {}

  vectors widen() {
    if (m_access.isAtomic() || m_access.isVolatile() || !VectorType::isValidElementType(m_type) ||
        !is_contained({8U, 16U, 32U, 64U}, m_bits))
      return m_work.lane_by_lane(m_access);
    const shape place = m_builder.shapes.of(*m_address);
    const int64_t bytes = m_bits / 8;
    const int64_t spacing = place.stride / bytes;
    if (has_unknown_stride(*m_address, m_builder.shapes))
      return packed_or_anywhere();
    if (place.is_varying() || place.stride % bytes != 0 || spacing < 0 ||
        spacing > (m_work.processor.masks(m_bits) ? widest_spacing : 1)) {
      m_work.is_slow(m_access, m_stored ? "is scattered" : "is gathered");
      return anywhere();
    }
    m_start = m_builder.first(m_address);
    if (place.is_strided() && spacing == 1 && is_interleaved(m_access) && !m_builder.may_be_idle)
      return in_private_memory();
    return m_builder.choose(
        m_builder.holds(m_address), [&] { return spacing == 0 ? in_one_place() : spaced(spacing); },
        [&] { return anywhere(); });
  }

private:
  vectors typed(Instruction *wide) const {
    wide->copyMetadata(m_access, {LLVMContext::MD_tbaa});
    return wide->getType()->isVoidTy() ? vectors{} : vectors{wide};
  }

  vectors packed_or_anywhere() {
    m_work.is_slow(m_access, m_stored
                                 ? "is scattered, unless its stride turns out to be one element"
                                 : "is gathered, unless its stride turns out to be one element");
    Value *addresses = m_builder.CreateFreeze(m_builder.vector(m_address));
    m_start = m_builder.CreateExtractElement(addresses, uint64_t{0});
    Value *strays = m_builder.CreateLogicalAnd(
        m_builder.mask, m_builder.CreateICmpNE(addresses, m_builder.sequence(m_start, m_bits / 8)));
    return m_builder.choose(
        m_builder.CreateIsNull(m_builder.bits_of(strays)), [&] { return spaced(1); },
        [&] { return anywhere(); });
  }

  vectors anywhere() {
    if (!(m_stored ? m_work.processor.scatters(m_bits) : m_work.processor.gathers(m_bits)))
      return m_builder.lane_by_lane(m_access);
    Value *addresses = m_builder.vector(m_address);
    if (m_stored)
      return typed(m_builder.CreateMaskedScatter(m_builder.vector(m_stored), addresses, m_alignment,
                                                 m_builder.mask));
    return typed(m_builder.CreateMaskedGather(m_builder.vector_of(m_type), addresses, m_alignment,
                                              m_builder.mask));
  }

  vectors in_one_place() {
    if (!m_stored)
      return {m_builder.splat(typed(m_builder.CreateAlignedLoad(m_type, m_start, m_alignment))[0])};
    // The last lane wins, as if they ran in turn.
    Value *above = m_builder.CreateBinaryIntrinsic(
        Intrinsic::ctlz, m_builder.bits_of(m_builder.mask), m_builder.getTrue());
    Value *last = m_builder.CreateXor(above, m_builder.lanes - 1);
    Value *value = m_builder.CreateExtractElement(m_builder.vector(m_stored), last);
    return typed(m_builder.CreateAlignedStore(value, m_start, m_alignment));
  }

  vectors unmasked(Value *values) {
    if (values)
      return typed(m_builder.CreateAlignedStore(values, m_start, m_alignment));
    return typed(m_builder.CreateAlignedLoad(m_builder.vector_of(m_type), m_start, m_alignment));
  }

  // Every lane has its place here, and plain accesses let LLVM keep the array in registers.
  vectors in_private_memory() {
    Value *values = m_stored ? m_builder.vector(m_stored) : nullptr;
    if (values && !m_builder.has_all_lanes)
      values = m_builder.CreateSelect(
          m_builder.mask, values,
          m_builder.CreateAlignedLoad(values->getType(), m_start, m_alignment));
    return unmasked(values);
  }

  // Moves lane i to element `i * spacing`, with zeros between.
  Value *spread(Value *vector, unsigned spacing) {
    SmallVector<int> sources;
    for (const unsigned element : seq(m_builder.lanes * spacing))
      sources.push_back(
          static_cast<int>(element % spacing == 0 ? element / spacing : m_builder.lanes));
    return m_builder.CreateShuffleVector(vector, Constant::getNullValue(vector->getType()),
                                         sources);
  }

  vectors spaced(unsigned spacing) {
    Value *values = m_stored ? m_builder.vector(m_stored) : nullptr;
    if (!m_work.processor.masks(m_bits)) {
      Value *running = m_builder.bits_of(m_builder.mask);
      return m_builder.choose(
          m_builder.CreateICmpEQ(running, Constant::getAllOnesValue(running->getType())),
          [&] { return unmasked(values); }, [&] { return anywhere(); });
    }
    Value *mask = spacing == 1 ? m_builder.mask : spread(m_builder.mask, spacing);
    if (values)
      return typed(m_builder.CreateMaskedStore(spacing == 1 ? values : spread(values, spacing),
                                               m_start, m_alignment, mask));
    // Lanes that do not run get zeros, as a stale subnormal would slow the others down.
    Type *type = FixedVectorType::get(m_type, m_builder.lanes * spacing);
    vectors loaded = typed(
        m_builder.CreateMaskedLoad(type, m_start, m_alignment, mask, Constant::getNullValue(type)));
    if (spacing > 1)
      loaded[0] =
          m_builder.CreateShuffleVector(loaded[0], createStrideMask(0, spacing, m_builder.lanes));
    return loaded;
  }

  const widening &m_work;
  lane_builder &m_builder;
  Instruction &m_access;
  Value *m_address;
  Value *m_start = nullptr; // the first lane's address
  Value *m_stored;
  Type *m_type;
  Align m_alignment;
  unsigned m_bits;
};

} // namespace

vectors widen_access(const widening &work, Instruction &access) {
  return access_widener(work, access).widen();
}

} // namespace tandem::compiler::simd
