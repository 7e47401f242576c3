#include "compiler/target/ptx/maths.hpp"

#include "compiler/outline/import_function.hpp"
#include "compiler/outline/library_functions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

namespace tandem::compiler::ptx {
namespace {

using namespace llvm;

Intrinsic::ID hardware_function(StringRef name) {
  return StringSwitch<Intrinsic::ID>(name)
      .Case("ceil", Intrinsic::ceil)
      .Case("copysign", Intrinsic::copysign)
      .Case("fabs", Intrinsic::fabs)
      .Case("floor", Intrinsic::floor)
      .Case("fma", Intrinsic::fma)
      .Case("fmax", Intrinsic::maxnum)
      .Case("fmin", Intrinsic::minnum)
      .Cases({"nearbyint", "rint", "roundeven", "lrint", "llrint"}, Intrinsic::rint)
      .Cases({"round", "lround", "llround"}, Intrinsic::round)
      .Case("sqrt", Intrinsic::sqrt)
      .Case("trunc", Intrinsic::trunc)
      .Default(Intrinsic::not_intrinsic);
}

// The name in <math.h> of what `instruction` computes, or nothing if it can stay as it is.
StringRef function_to_replace(const Instruction &instruction) {
  if (instruction.getOpcode() == Instruction::FRem)
    return "fmod"; // NVPTX's own is inexact
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  if (!callee)
    return "";
  if (!callee->isIntrinsic())
    return maths_base_name(callee->getName());
  if (callee->getIntrinsicID() == Intrinsic::powi)
    return "pown";
  const StringRef name = maths_base_name(
      Intrinsic::getBaseName(callee->getIntrinsicID()).drop_front(std::strlen("llvm.")));
  return hardware_function(name) && call->getType()->isFPOrFPVectorTy() ? "" : name;
}

std::string mangle(StringRef name, ArrayRef<Value *> arguments) {
  std::string symbol = "_Z" + std::to_string(name.size()) + name.str();
  const char real = arguments.front()->getType()->isFloatTy() ? 'f' : 'd';
  for (const Value *argument : arguments) {
    if (argument->getType()->isPointerTy())
      symbol += {'P', name == "modf" || name == "sincos" ? real : 'i'};
    else
      symbol += argument->getType()->isIntegerTy() ? 'i' : real;
  }
  return symbol;
}

class call_replacer {
public:
  call_replacer(Instruction &instruction, Module &library, function_importer &importer)
      : m_builder(&instruction), m_library(library), m_importer(importer) {}

  Value *replace(StringRef name, Type *result, ArrayRef<Value *> arguments) {
    if (arguments.front()->getType()->isVectorTy())
      return each_element(name, result, arguments);
    if (result->isStructTy())
      return two_results(name, result, arguments.front());
    if (const Intrinsic::ID hardware = hardware_function(name)) {
      Value *real = m_builder.CreateIntrinsic(hardware, arguments.front()->getType(), arguments);
      return result->isIntegerTy() ? m_builder.CreateFPToSI(real, result) : real;
    }
    if (name == "sincos") {
      // libclc returns the sine.
      Value *sine = call_library(name, {arguments[0], arguments[2]});
      return m_builder.CreateStore(sine, arguments[1]);
    }
    if (name == "scalbn" || name == "scalbln")
      return call_library("ldexp", {arguments[0], saturate_to_int(arguments[1])});
    // For float, libclc's gamma functions are far off, and its remainders flush subnormals.
    if (result->isFloatTy() &&
        is_contained({"tgamma", "lgamma", "lgamma_r", "fmod", "remainder", "remquo"}, name))
      return call_widened(name, m_builder.getDoubleTy(), result, arguments);
    if (arguments.front()->getType()->is16bitFPTy())
      return call_widened(name, m_builder.getFloatTy(), result, arguments);
    if (name == "pow" && result->isDoubleTy())
      return call_library(name, {arguments[0], limit_exponent(arguments[1])});
    if (name == "tgamma")
      return gamma(arguments[0]);
    return call_library(name, arguments);
  }

private:
  Value *call_library(StringRef name, ArrayRef<Value *> arguments) {
    const std::string symbol = mangle(name, arguments);
    Function *function = m_library.getFunction(symbol);
    if (!function)
      reportFatalUsageError(Twine(TANDEM_LIBCLC_PTX " lacks ") + symbol + "; install libclc-22");
    return m_builder.CreateCall(&m_importer.import(*function), arguments);
  }

  Value *call_widened(StringRef name, Type *wide, Type *result, ArrayRef<Value *> arguments) {
    const auto widened = map_to_vector(arguments, [&](Value *value) {
      return value->getType()->isFloatingPointTy() ? m_builder.CreateFPExt(value, wide) : value;
    });
    return m_builder.CreateFPTrunc(replace(name, wide, widened), result);
  }

  Value *exceeds(Value *x, double magnitude) {
    return m_builder.CreateFCmpOGT(m_builder.CreateUnaryIntrinsic(Intrinsic::fabs, x),
                                   ConstantFP::get(x->getType(), magnitude));
  }

  // libclc's powers go wrong from 1e32 on. At 2^64 each has long reached 0, 1 or infinity.
  Value *limit_exponent(Value *y) {
    Value *limit = m_builder.CreateCopySign(ConstantFP::get(y->getType(), 0x1p64), y);
    return m_builder.CreateSelect(exceeds(y, 0x1p64), limit, y);
  }

  // libclc gives +infinity at -0, and where the result underflows.
  Value *gamma(Value *x) {
    Value *result = call_library("tgamma", x);
    Value *zero = ConstantFP::get(x->getType(), 0);
    Value *underflows = m_builder.CreateAnd(
        m_builder.CreateFCmpOLT(x, ConstantFP::get(x->getType(), -171)), exceeds(result, 1));
    result = m_builder.CreateSelect(underflows, zero, result);
    return m_builder.CreateSelect(m_builder.CreateFCmpOEQ(x, zero),
                                  m_builder.CreateCopySign(result, x), result);
  }

  Value *saturate_to_int(Value *value) {
    Type *type = value->getType();
    value = m_builder.CreateBinaryIntrinsic(Intrinsic::smin, value,
                                            ConstantInt::getSigned(type, INT32_MAX));
    value = m_builder.CreateBinaryIntrinsic(Intrinsic::smax, value,
                                            ConstantInt::getSigned(type, INT32_MIN));
    return m_builder.CreateTrunc(value, m_builder.getInt32Ty());
  }

  // The intrinsics frexp, modf and sincos return as a pair what libclc returns through a pointer.
  Value *two_results(StringRef name, Type *pair, Value *argument) {
    if (argument->getType()->is16bitFPTy())
      argument = m_builder.CreateFPExt(argument, m_builder.getFloatTy());
    Type *second = name == "frexp" ? m_builder.getInt32Ty() : argument->getType();
    Value *slot =
        new AllocaInst(second, 0, "", m_builder.GetInsertBlock()->getParent()->front().begin());
    Value *first = call_library(name, {argument, slot});
    Value *result = PoisonValue::get(pair);
    const std::array<Value *, 2> parts = {first, m_builder.CreateLoad(second, slot)};
    for (const auto [index, part] : enumerate(parts))
      result = m_builder.CreateInsertValue(
          result, m_builder.CreateFPTrunc(part, pair->getStructElementType(index)), index);
    return result;
  }

  Value *each_element(StringRef name, Type *result, ArrayRef<Value *> arguments) {
    Value *vector = PoisonValue::get(result);
    for (const unsigned index : seq(cast<FixedVectorType>(result)->getNumElements())) {
      const auto elements = map_to_vector(arguments, [&](Value *value) {
        return value->getType()->isVectorTy() ? m_builder.CreateExtractElement(value, index)
                                              : value;
      });
      vector = m_builder.CreateInsertElement(
          vector, replace(name, result->getScalarType(), elements), index);
    }
    return vector;
  }

  IRBuilder<> m_builder;
  Module &m_library;
  function_importer &m_importer;
};

// libclc converts values that are out of range, and later discards what came of them. With a
// constant argument LLVM would see poison there, and delete the rest of the kernel.
void freeze_conversions(Function &function) {
  for (Instruction &conversion : make_early_inc_range(instructions(function))) {
    if (!isa<FPToSIInst, FPToUIInst>(conversion))
      continue;
    auto *frozen = new FreezeInst(&conversion, "", std::next(conversion.getIterator()));
    conversion.replaceUsesWithIf(frozen, [&](Use &use) { return use.getUser() != frozen; });
  }
}

} // namespace

maths_library::maths_library(LLVMContext &context) : m_context(context) {}
maths_library::~maths_library() = default;

Module *maths_library::open() {
  if (m_library)
    return m_library.get();
  SMDiagnostic error;
  m_library = getLazyIRFileModule(TANDEM_LIBCLC_PTX, error, m_context);
  if (!m_library)
    m_context.emitError("cannot read " TANDEM_LIBCLC_PTX ", which the package libclc-22 holds: " +
                        error.getMessage());
  return m_library.get();
}

bool maths_library::lower(Function &entry) {
  SmallVector<std::pair<Instruction *, StringRef>> calls;
  for (Instruction &instruction : instructions(entry)) {
    if (isa<BinaryOperator>(instruction) && isa<FPMathOperator>(instruction))
      instruction.setHasAllowContract(true);
    if (const StringRef name = function_to_replace(instruction); !name.empty())
      calls.emplace_back(&instruction, name);
  }
  if (!calls.empty() && !open())
    return false;

  function_importer importer(*entry.getParent());
  for (const auto [instruction, name] : calls) {
    SmallVector<Value *> arguments(instruction->operands());
    if (isa<CallInst>(instruction))
      arguments.pop_back(); // the callee
    instruction->replaceAllUsesWith(call_replacer(*instruction, *m_library, importer)
                                        .replace(name, instruction->getType(), arguments));
    instruction->eraseFromParent();
  }
  for (Function &imported : *entry.getParent())
    if (&imported != &entry)
      freeze_conversions(imported);
  return true;
}

} // namespace tandem::compiler::ptx
