#include "compiler/target/cpu/instruction_sets.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/cpu/vector_maths.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

class x86_machine final : public simd::machine, vector_maths {
public:
  x86_machine(bool has_avx512, bool has_libmvec)
      : vector_maths(has_avx512 ? 512 : 256, has_libmvec ? "de"[has_avx512] : '\0'),
        m_has_avx512(has_avx512) {}

  bool masks(unsigned bits) const override { return m_has_avx512 || bits >= 32; }
  bool gathers(unsigned bits) const override { return bits >= 32; }
  bool scatters(unsigned bits) const override { return m_has_avx512 && bits >= 32; }

  // Each register of the result picks from each register of the words.
  Value *permute(IRBuilder<> &builder, Value *words, Value *sources) const override {
    const unsigned lanes = lanes_in(words);
    const unsigned step = m_has_avx512 && lanes >= 16 ? 16 : 8;
    const Intrinsic::ID pick =
        step == 16 ? Intrinsic::x86_avx512_permvar_si_512 : Intrinsic::x86_avx2_permd;
    return by_registers(builder, sources, step, [&](ArrayRef<Value *> own) {
      Value *result = nullptr;
      for (unsigned first = 0; first < lanes; first += step) {
        Value *part = builder.CreateShuffleVector(words, createSequentialMask(first, step, 0));
        Value *picked = builder.CreateIntrinsic(pick, {}, {part, own[0]});
        Value *is_here = builder.CreateICmpSGE(own[0], ConstantInt::get(own[0]->getType(), first));
        result = result ? builder.CreateSelect(is_here, picked, result) : picked;
      }
      return result;
    });
  }

  Value *compute(IRBuilder<> &builder, const CallInst &call, ArrayRef<Value *> arguments,
                 Value *mask) const override {
    return vector_maths::compute(builder, call, arguments, mask);
  }

private:
  bool fills_registers(const Value *floats) const { return m_has_avx512 && lanes_in(floats) >= 16; }

  Value *estimate_rsqrt(IRBuilder<> &builder, Value *x) const override {
    if (!fills_registers(x))
      return nullptr;
    return by_registers(builder, x, 16, [&](ArrayRef<Value *> own) {
      return builder.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512, {},
                                     {own[0], own[0], builder.getInt16(0xffff)});
    });
  }

  Value *scale(IRBuilder<> &builder, Value *x, Value *exponent) const override {
    constexpr unsigned current_rounding = 4;
    if (!fills_registers(x))
      return nullptr;
    return by_registers(builder, {x, exponent}, 16, [&](ArrayRef<Value *> own) {
      return builder.CreateIntrinsic(
          Intrinsic::x86_avx512_mask_scalef_ps_512, {},
          {own[0], own[1], own[0], builder.getInt16(0xffff), builder.getInt32(current_rounding)});
    });
  }

  bool m_has_avx512;
};

class neon_machine final : public simd::machine, vector_maths {
public:
  explicit neon_machine(bool has_dot_products)
      : vector_maths(128, '\0'), m_has_dot_products(has_dot_products) {}

  bool masks(unsigned) const override { return false; }
  bool gathers(unsigned) const override { return false; }
  bool scatters(unsigned) const override { return false; }

  // One look-up picks bytes from two or four registers, and gives zero for an index beyond them.
  Value *permute(IRBuilder<> &builder, Value *words, Value *sources) const override {
    const unsigned lanes = lanes_in(words), table_lanes = lanes >= 16 ? 16 : 8;
    const Intrinsic::ID pick =
        table_lanes == 16 ? Intrinsic::aarch64_neon_tbl4 : Intrinsic::aarch64_neon_tbl2;
    return by_registers(builder, sources, register_lanes, [&](ArrayRef<Value *> own) {
      Type *type = own[0]->getType();
      Value *places = as_bytes(
          builder, builder.CreateAdd(builder.CreateMul(own[0], ConstantInt::get(type, 0x04040404)),
                                     ConstantInt::get(type, 0x03020100)));
      Value *result = Constant::getNullValue(places->getType());
      for (unsigned first = 0; first < lanes; first += table_lanes) {
        SmallVector<Value *> operands;
        for (unsigned lane = first; lane < first + table_lanes; lane += register_lanes)
          operands.push_back(as_bytes(
              builder,
              builder.CreateShuffleVector(words, createSequentialMask(lane, register_lanes, 0))));
        operands.push_back(
            builder.CreateSub(places, ConstantInt::get(places->getType(), 4 * first)));
        result =
            builder.CreateOr(builder.CreateIntrinsic(pick, places->getType(), operands), result);
      }
      return builder.CreateBitCast(result, type);
    });
  }

  Value *compute(IRBuilder<> &builder, const CallInst &call, ArrayRef<Value *> arguments,
                 Value *mask) const override {
    if (called_builtin(call) != builtin::dot_bytes || !m_has_dot_products)
      return vector_maths::compute(builder, call, arguments, mask);
    return by_registers(builder, arguments, register_lanes, [&](ArrayRef<Value *> own) {
      Value *left = as_bytes(builder, own[0]), *right = as_bytes(builder, own[1]);
      Type *sums = own[0]->getType();
      return builder.CreateIntrinsic(Intrinsic::aarch64_neon_sdot, {sums, left->getType()},
                                     {Constant::getNullValue(sums), left, right});
    });
  }

private:
  static constexpr unsigned register_lanes = 4;

  static Value *as_bytes(IRBuilder<> &builder, Value *words) {
    return builder.CreateBitCast(words, FixedVectorType::get(builder.getInt8Ty(), 16));
  }

  Value *estimate_rsqrt(IRBuilder<> &, Value *) const override { return nullptr; }
  Value *scale(IRBuilder<> &, Value *, Value *) const override { return nullptr; }

  bool m_has_dot_products;
};

template <bool HasLibmvec> ArrayRef<instruction_set> x86_64_sets() {
#define TANDEM_X86_64_V3 "+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+popcnt,+fast-gather"
  static const x86_machine avx2(false, HasLibmvec);
  static const x86_machine avx512(true, HasLibmvec);
  static const std::array<instruction_set, 2> sets{{
      {TANDEM_ISA_X86_64_V3, TANDEM_X86_64_V3, 256, avx2},
      {TANDEM_ISA_X86_64_V4, TANDEM_X86_64_V3 ",+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl",
       512, avx512},
  }};
#undef TANDEM_X86_64_V3
  return sets;
}

// A vector takes a pair of registers, as there are 32 of them and several units to keep busy.
ArrayRef<instruction_set> arm_sets() {
  static const neon_machine plain(false);
  static const neon_machine with_dot_products(true);
  static const std::array<instruction_set, 2> sets{{
      {TANDEM_ISA_ARMV8, "+neon", 256, plain},
      {TANDEM_ISA_ARMV8_2, "+neon,+dotprod,+fullfp16,+lse", 256, with_dot_products},
  }};
  return sets;
}

} // namespace

void instruction_set::enable(Function &function) const {
  const StringRef own = function.getFnAttribute("target-features").getValueAsString();
  function.addFnAttr("target-features", (own + (own.empty() ? "" : ",") + features).str());
  function.addFnAttr("prefer-vector-width", std::to_string(register_bits));
  function.addFnAttr("min-legal-vector-width", std::to_string(register_bits));
}

bool instruction_set::is_enabled(const Function &function) const {
  const auto own = split(function.getFnAttribute("target-features").getValueAsString(), ',');
  return all_of(split(features, ','), [&](StringRef feature) {
    return is_contained(own, feature) || feature.starts_with("+fast-"); // that only tunes
  });
}

ArrayRef<instruction_set> instruction_sets_for(const Module &module) {
  const Triple &system = module.getTargetTriple();
  if (system.getArch() == Triple::x86_64)
    return system.isOSWindows() ? x86_64_sets<false>() : x86_64_sets<true>();
  if (system.getArch() == Triple::aarch64)
    return arm_sets();
  return {};
}

} // namespace tandem::compiler::cpu
