#include "compiler/target/spirv/library_calls.hpp"

#include "compiler/target/gpu/launch_details.hpp"
#include "compiler/target/gpu/library_calls.hpp"
#include "compiler/target/gpu/maths.hpp"
#include "compiler/target/spirv/calls.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cstdio>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

class opencl_replacer final : public gpu::maths_replacer {
public:
  using maths_replacer::maths_replacer;

private:
  Value *call_library(StringRef name, values arguments) override {
    Type *real = arguments.front()->getType();
    if (!arguments.back()->getType()->isPointerTy())
      return call_pure_builtin(m_builder, name, name == "ilogb" ? m_builder.getInt32Ty() : real,
                               arguments);
    // Through a variable, since the address space of the caller's pointer is not known yet.
    Type *second = name == "modf" || name == "sincos" ? real : m_builder.getInt32Ty();
    SmallVector<Value *> redirected(arguments);
    redirected.back() =
        new AllocaInst(second, 0, "", m_builder.GetInsertBlock()->getParent()->front().begin());
    Value *first = call_builtin(m_builder, name, real, redirected, second);
    m_builder.CreateStore(m_builder.CreateLoad(second, redirected.back()), arguments.back());
    return first;
  }
};

// OpenCL's printf knows one length for 64 bits, and takes strings only from its own address space.
class opencl_format {
public:
  explicit opencl_format(IRBuilder<> &builder) : m_builder(builder) {}

  bool translate(StringRef format, ArrayRef<Value *> arguments) {
    while (true) {
      m_text += format.take_until([](char character) { return character == '%'; });
      format = format.substr(format.find('%'));
      if (format.empty())
        return true;
      if (format.consume_front("%%")) {
        m_text += "%%";
        continue;
      }
      const StringRef flags = format.take_front(format.find_first_not_of("-+ #.0123456789", 1));
      const StringRef length =
          format.slice(flags.size(), format.find_first_not_of("hljzt", flags.size()));
      format = format.drop_front(flags.size() + length.size());
      if (format.empty() || arguments.empty() ||
          !convert(flags.str(), length, format.front(), arguments.consume_front()))
        return false;
      format = format.drop_front();
    }
  }

  Value *print() {
    Module &module = *m_builder.GetInsertBlock()->getModule();
    m_arguments.insert(m_arguments.begin(),
                       m_builder.CreateGlobalString(m_text, "format", constant_space));
    FunctionCallee printf = module.getOrInsertFunction(
        "_Z18__spirv_ocl_printfPU3AS2Kcz",
        FunctionType::get(m_builder.getInt32Ty(), m_arguments.front()->getType(), true));
    return m_builder.CreateCall(printf, m_arguments);
  }

private:
  bool convert(const std::string &flags, StringRef length, char conversion, Value *argument) {
    if (conversion == 's')
      return insert_string(flags + 's', argument);
    if (conversion == 'p' && argument->getType()->isPointerTy()) {
      m_text += "0x%lx";
      m_arguments.push_back(m_builder.CreatePtrToInt(argument, m_builder.getInt64Ty()));
      return true;
    }
    m_text += flags;
    m_text += argument->getType()->isIntegerTy(64) ? "l" : length.starts_with("h") ? length : "";
    m_text += conversion;
    m_arguments.push_back(argument);
    return StringRef("diouxXcfFeEgGaA").contains(conversion) && !argument->getType()->isPointerTy();
  }

  bool insert_string(const std::string &specification, Value *argument) {
    StringRef constant;
    if (!argument->getType()->isPointerTy() || !getConstantStringInfo(argument, constant))
      return false;
    const std::string string = constant.str();
    std::string padded(
        std::max(std::snprintf(nullptr, 0, specification.c_str(), string.c_str()), 0), ' ');
    std::snprintf(padded.data(), padded.size() + 1, specification.c_str(), string.c_str());
    for (const char character : padded)
      m_text.append(character == '%' ? 2 : 1, character);
    return true;
  }

  IRBuilder<> &m_builder;
  std::string m_text;
  SmallVector<Value *> m_arguments;
};

// Null if OpenCL cannot print it.
Value *print(IRBuilder<> &builder, StringRef format, ArrayRef<Value *> arguments) {
  opencl_format translated(builder);
  return translated.translate(format, arguments) ? translated.print() : nullptr;
}

Value *replacement(CallInst &call, library_function which, bool &is_printable) {
  IRBuilder<> builder(&call);
  const SmallVector<Value *> arguments(call.args());
  switch (which) {
  case library_function::print:
  case library_function::checked_print: {
    const unsigned index = which == library_function::print ? 0 : 1;
    StringRef format;
    Value *count = getConstantStringInfo(arguments[index], format)
                       ? print(builder, format, ArrayRef(arguments).drop_front(index + 1))
                       : nullptr;
    is_printable &= count != nullptr;
    return count;
  }
  case library_function::failed_assertion:
    print(builder, "%s:%u: %s: Assertion `%s' failed.\n",
          {arguments[1], arguments[2], arguments[3], arguments[0]});
    [[fallthrough]];
  case library_function::abort:
    return builder.CreateIntrinsic(Intrinsic::trap, {});
  default:
    return nullptr;
  }
}

} // namespace

Error lower_library_calls(Function &entry) {
  bool is_printable = true;
  gpu::lower_library_calls(entry, [&](CallInst &call, library_function which) {
    return replacement(call, which, is_printable);
  });
  gpu::leave_at_traps(entry);
  return is_printable ? Error::success()
                      : createStringError("call printf with a '*', or with a format or a string "
                                          "that is no literal; use a sycl::stream");
}

void lower_maths(Function &entry) {
  for (Instruction *call : gpu::maths_calls(entry))
    opencl_replacer(*call).lower();
}

} // namespace tandem::compiler::spirv
