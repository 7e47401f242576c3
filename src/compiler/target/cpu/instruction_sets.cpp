#include "compiler/target/cpu/instruction_sets.hpp"

#include "compiler/target/cpu/vector_maths.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

class x86_machine final : public simd::machine, vector_maths {
public:
  explicit x86_machine(bool has_avx512)
      : vector_maths(has_avx512 ? 512 : 256, has_avx512 ? 'e' : 'd'), m_has_avx512(has_avx512) {}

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

} // namespace

void instruction_set::enable(Function &function) const {
  const StringRef own = function.getFnAttribute("target-features").getValueAsString();
  function.addFnAttr("target-features", (own + (own.empty() ? "" : ",") + features).str());
  function.addFnAttr("prefer-vector-width", std::to_string(register_bits));
  function.addFnAttr("min-legal-vector-width", std::to_string(register_bits));
}

ArrayRef<instruction_set> instruction_sets_for(const Module &module) {
#define TANDEM_X86_64_V3 "+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+popcnt,+fast-gather"
  static const x86_machine avx2(false);
  static const x86_machine avx512(true);
  static const std::array<instruction_set, 2> x86_64{{
      {TANDEM_ISA_X86_64_V3, TANDEM_X86_64_V3, 256, avx2},
      {TANDEM_ISA_X86_64_V4, TANDEM_X86_64_V3 ",+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl",
       512, avx512},
  }};
#undef TANDEM_X86_64_V3
  if (module.getTargetTriple().getArch() == Triple::x86_64)
    return x86_64;
  return {};
}

} // namespace tandem::compiler::cpu
