#include "compiler/target/amdgcn/link.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace tandem::compiler::amdgcn {
namespace {

using namespace llvm;

// The one beside clang knows the same processors.
ErrorOr<std::string> find_linker() {
  const std::string clang = sys::fs::getMainExecutable("clang", nullptr);
  ErrorOr<std::string> beside = sys::findProgramByName("ld.lld", sys::path::parent_path(clang));
  return beside ? beside : sys::findProgramByName("ld.lld");
}

Expected<std::string> read_file(StringRef path) {
  const auto contents = MemoryBuffer::getFile(path);
  if (!contents)
    return createFileError(path, contents.getError());
  return (*contents)->getBuffer().str();
}

} // namespace

Expected<std::string> link(StringRef object) {
  static const ErrorOr<std::string> linker = find_linker();
  if (!linker)
    return createStringError("there is no ld.lld; install the package lld-22");
  SmallString<128> folder;
  if (const std::error_code problem = sys::fs::createUniqueDirectory("tandem", folder))
    return createStringError("there is no temporary folder (" + problem.message() +
                             "); set TMPDIR");
  const scope_exit tidy(
      [&] { errorToBool(errorCodeToError(sys::fs::remove_directories(folder))); });
  const std::string input = (folder + "/kernel.o").str(), output = (folder + "/kernel.hsaco").str(),
                    log = (folder + "/log").str();
  if (Error problem = writeToOutput(input, [&](raw_ostream &file) {
        file << object;
        return Error::success();
      }))
    return problem;
  if (sys::ExecuteAndWait(
          *linker, {*linker, "-shared", "--no-undefined", "--threads=1", input, "-o", output},
          std::nullopt, {std::nullopt, log, log}) == 0)
    return read_file(output);
  Expected<std::string> complaint = read_file(log);
  return complaint ? createStringError(*linker + " failed: " + *complaint) : complaint.takeError();
}

} // namespace tandem::compiler::amdgcn
