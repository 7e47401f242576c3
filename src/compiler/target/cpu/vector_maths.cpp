#include "compiler/target/cpu/vector_maths.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/library_functions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <cmath>
#include <numbers>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;
using std::numbers::ln2;
using std::numbers::log2e;

// The GNU C library's vector functions may be off by 4 ulps, which SYCL allows for these.
constexpr StringLiteral precise_enough[] = {"acos",  "acosh", "asin", "asinh", "atan", "atan2",
                                            "atanh", "cos",   "cosh", "erf",   "erfc", "hypot",
                                            "pow",   "sin",   "sinh", "tan",   "tanh"};
// For these it allows less. They were measured at under 2 ulps for doubles.
constexpr StringLiteral precise_for_doubles[] = {"cbrt", "exp10", "log", "log10", "log2"};
// These serve floats only, as doubles that are then rounded.
constexpr StringLiteral precise_once_rounded[] = {"expm1", "log1p"};

StringRef function_name(const CallInst &call) {
  if (called_builtin(call) == builtin::approximate) {
    constexpr StringLiteral names[] = {"exp2", "log2", "recip", "root", "rsqrt", "sin", "cos"};
    return names[literal_argument(call, 0)];
  }
  if (const Intrinsic::ID id = call.getIntrinsicID())
    return Intrinsic::getBaseName(id).drop_front(std::strlen("llvm."));
  return maths_base_name(call.getCalledOperand()->getName());
}

SmallVector<double> exponential_series(int degree) {
  SmallVector<double> coefficients{1};
  for (int power = 1; power <= degree; ++power)
    coefficients.insert(coefficients.begin(), coefficients.front() / power);
  return coefficients;
}

// Polynomials have their highest power first. Those for floats are minimax fits for the relative
// error.
class inline_functions {
public:
  inline_functions(IRBuilder<> &builder, const vector_maths &instructions, Value *x)
      : m_builder(builder), m_instructions(instructions), m_x(x),
        m_integers(VectorType::getInteger(cast<VectorType>(x->getType()))) {}

  Value *compute(StringRef name) {
    if (name == "exp" || name == "exp2")
      return exponential(name == "exp2");
    if (!is_float())
      return nullptr;
    if (name == "log" || name == "log2")
      return logarithm(name == "log2");
    if (name == "recip")
      return m_builder.CreateFDiv(real(1), m_x);
    if (name == "root")
      return m_builder.CreateUnaryIntrinsic(Intrinsic::sqrt, m_x);
    return name == "rsqrt" ? inverse_root() : nullptr;
  }

private:
  bool is_float() const { return m_x->getType()->getScalarType()->isFloatTy(); }
  Value *real(double value) const { return ConstantFP::get(m_x->getType(), value); }
  Value *integer(int32_t value) const { return ConstantInt::getSigned(m_integers, value); }
  Value *bits(Value *value) { return m_builder.CreateBitCast(value, m_integers); }
  Value *from_bits(Value *value) { return m_builder.CreateBitCast(value, m_x->getType()); }
  Value *fma(Value *a, Value *b, Value *c) { return m_builder.CreateFMA(a, b, c); }

  Value *polynomial(Value *x, ArrayRef<double> coefficients) {
    Value *sum = real(coefficients.front());
    for (const double coefficient : coefficients.drop_front())
      sum = fma(sum, x, real(coefficient));
    return sum;
  }

  Value *exponential(bool is_binary) {
    const double unit = is_binary ? 1 : ln2;
    const int bias = is_float() ? 127 : 1023;
    const int fraction_bits = is_float() ? 23 : 52;
    // Computing an underflow takes a hundred cycles, and masked scores are full of them.
    Value *vanishes = m_builder.CreateFCmpOLT(m_x, real(-(bias + fraction_bits + 0.1) * unit));
    Value *x = m_builder.CreateSelect(vanishes, real(0), m_x);
    Value *too_large = real((bias + 2) * unit);
    x = m_builder.CreateSelect(m_builder.CreateFCmpOGT(x, too_large), too_large, x);

    // Adding this rounds to a whole number, which then stands in the low bits with two biases.
    Value *shifter = real(std::ldexp(1.5, fraction_bits) + 2 * bias);
    Value *shifted = fma(x, real(1 / unit), shifter);
    Value *whole =
        m_builder.CreateFSub(m_builder.CreateArithmeticFence(shifted, x->getType()), shifter);
    const double ln2_high = is_float() ? static_cast<float>(ln2) : ln2;
    const double ln2_low = ln2 - ln2_high + 0x1.abc9e3b39803fp-56;
    Value *rest = is_binary ? m_builder.CreateFMul(m_builder.CreateFSub(x, whole), real(ln2))
                            : fma(whole, real(-ln2_low), fma(whole, real(-ln2_high), x));
    Value *power = is_float() ? polynomial(rest, {0.00138144672, 0.00836878084, 0.0416683927,
                                                  0.166665196, 0.49999994, 1, 1})
                              : polynomial(rest, exponential_series(13));

    Value *result = is_float() ? m_instructions.scale(m_builder, power, whole) : nullptr;
    if (!result) {
      // In two steps, so that subnormal and infinite results come out by themselves.
      Value *half = m_builder.CreateShl(m_builder.CreateLShr(bits(shifted), 1), fraction_bits);
      Value *other = m_builder.CreateSub(m_builder.CreateShl(bits(shifted), fraction_bits), half);
      result = m_builder.CreateFMul(m_builder.CreateFMul(power, from_bits(half)), from_bits(other));
    }
    return m_builder.CreateSelect(vanishes, real(0), result);
  }

  Value *logarithm(bool is_binary) {
    Value *is_small = m_builder.CreateFCmpOLT(m_x, real(0x1p-126));
    Value *normal =
        bits(m_builder.CreateSelect(is_small, m_builder.CreateFMul(m_x, real(0x1p23)), m_x));
    // x = 2^exponent * (1 + rest), with the rest between -1/3 and 1/3.
    Value *above =
        m_builder.CreateAnd(m_builder.CreateSub(normal, bits(real(2.0 / 3))), integer(-(1 << 23)));
    Value *rest = m_builder.CreateFSub(from_bits(m_builder.CreateSub(normal, above)), real(1));
    Value *exponent = fma(m_builder.CreateSIToFP(above, m_x->getType()), real(0x1p-23),
                          m_builder.CreateSelect(is_small, real(-23), real(0)));
    Value *tail = polynomial(rest, {0.140263513, -0.153885409, 0.139958084, -0.164159611,
                                    0.200111687, -0.250078201, 0.333331972, -0.499999374});
    Value *natural = fma(m_builder.CreateFMul(rest, rest), tail, rest);
    Value *result =
        is_binary ? fma(natural, real(log2e), exponent) : fma(exponent, real(ln2), natural);

    result = m_builder.CreateSelect(m_builder.CreateFCmpOEQ(m_x, real(INFINITY)), m_x, result);
    result = m_builder.CreateSelect(m_builder.CreateFCmpOEQ(m_x, real(0)), real(-INFINITY), result);
    return m_builder.CreateSelect(m_builder.CreateFCmpULT(m_x, real(0)), real(NAN), result);
  }

  Value *inverse_root() {
    Value *estimate = m_instructions.estimate_rsqrt(m_builder, m_x);
    if (!estimate)
      return m_builder.CreateFDiv(real(1), compute("root"));
    Value *error =
        fma(m_builder.CreateFNeg(m_builder.CreateFMul(m_x, estimate)), estimate, real(1));
    Value *refined = fma(m_builder.CreateFMul(estimate, real(0.5)), error, estimate);
    return m_builder.CreateSelect(m_builder.CreateFCmpUNO(error, error), estimate, refined);
  }

  IRBuilder<> &m_builder;
  const vector_maths &m_instructions;
  Value *m_x;
  Type *m_integers;
};

} // namespace

Value *by_registers(IRBuilder<> &builder, ArrayRef<Value *> vectors, unsigned step,
                    function_ref<Value *(ArrayRef<Value *>)> function) {
  const unsigned lanes = lanes_in(vectors.front());
  SmallVector<Value *> results;
  for (unsigned first = 0; first < lanes; first += step) {
    const auto sources = map_to_vector(
        seq(first, first + step), [&](unsigned lane) { return static_cast<int>(lane % lanes); });
    results.push_back(function(map_to_vector(
        vectors, [&](Value *vector) { return builder.CreateShuffleVector(vector, sources); })));
  }
  Value *all = results.size() == 1 ? results.front() : concatenateVectors(builder, results);
  return builder.CreateShuffleVector(all, createSequentialMask(0, lanes, 0));
}

Value *vector_maths::call_library(IRBuilder<> &builder, StringRef name, ArrayRef<Value *> arguments,
                                  Value *mask) const {
  Type *real = arguments.front()->getType()->getScalarType();
  const unsigned step = m_register_bits / real->getScalarSizeInBits();
  const std::string symbol =
      ("_ZGV" + Twine(m_abi_letter) + "N" + Twine(step) + std::string(arguments.size(), 'v') + "_" +
       name + (real->isFloatTy() ? "f" : ""))
          .str();
  Type *type = FixedVectorType::get(real, step);
  const FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol, FunctionType::get(type, SmallVector<Type *>(arguments.size(), type), false));
  // One odd lane sends the library down its scalar path.
  const auto harmless = map_to_vector(arguments, [&](Value *argument) {
    return builder.CreateSelect(mask, argument,
                                ConstantFP::get(argument->getType(), name == "acosh" ? 2 : 0.5));
  });
  return by_registers(builder, harmless, step, [&](ArrayRef<Value *> own) {
    CallInst *call = builder.CreateCall(callee, own);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    return call;
  });
}

Value *vector_maths::compute(IRBuilder<> &builder, const CallInst &call,
                             ArrayRef<Value *> arguments, Value *mask) const {
  const StringRef name = function_name(call);
  if (called_builtin(call))
    arguments = arguments.drop_front();
  const Type *real = call.getType();
  if (!real->isFloatTy() && !real->isDoubleTy())
    return nullptr;
  if (!arguments.empty() && arguments.front()->getType()->getScalarType() == real)
    if (Value *result = inline_functions(builder, *this, arguments.front()).compute(name))
      return result;
  if (m_abi_letter == 0)
    return nullptr;
  if (is_contained(precise_enough, name) ||
      (real->isDoubleTy() && is_contained(precise_for_doubles, name)))
    return call_library(builder, name, arguments, mask);
  if (real->isFloatTy() &&
      (is_contained(precise_for_doubles, name) || is_contained(precise_once_rounded, name))) {
    Type *floats = arguments.front()->getType();
    Value *doubles =
        builder.CreateFPExt(arguments.front(), floats->getWithNewType(builder.getDoubleTy()));
    return builder.CreateFPTrunc(call_library(builder, name, doubles, mask), floats);
  }
  return nullptr;
}

} // namespace tandem::compiler::cpu
