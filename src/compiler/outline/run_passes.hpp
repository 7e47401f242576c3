// Runs LLVM's own passes, named as `opt -passes=` names them.
//
// No pass invents a call to the C library, and the loop vectoriser is off. `machine` supplies the
// target's costs and passes, and may be null. A pipeline that does not parse is a fatal error.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace tandem::compiler {

void run_passes(llvm::Module &module, llvm::StringRef pipeline,
                llvm::TargetMachine *machine = nullptr);

/// `pipeline` holds function passes. They skip nothing, not even an `optnone` function.
void run_passes(llvm::Function &function, llvm::StringRef pipeline,
                llvm::TargetMachine *machine = nullptr);

/// A pipeline of function passes that is parsed once and run on many functions of one module.
class function_pipeline {
public:
  function_pipeline(const llvm::Module &module, llvm::StringRef pipeline,
                    llvm::TargetMachine *machine = nullptr);
  ~function_pipeline();

  void run(llvm::Function &function);

private:
  struct state;
  std::unique_ptr<state> m_state;
};

} // namespace tandem::compiler
