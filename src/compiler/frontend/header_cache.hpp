// Keeps SYCL's header precompiled in the user's cache folder.
#pragma once

namespace clang {
class CompilerInstance;
} // namespace clang

namespace tandem::compiler {

/// Call it before the parse. Where that changes nothing but the time, it has the compiler load the
/// precompiled header, which it makes if need be. Otherwise, and on any failure, it does nothing.
void use_header_cache(clang::CompilerInstance &host);

} // namespace tandem::compiler
