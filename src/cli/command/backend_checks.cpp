#include "cli/command/backend_checks.hpp"

#include "base/shared_library.hpp"
#include "cli/command/run.hpp"

#include <array>

namespace tandem::cli {
namespace {

template <bool IsAttention, bool IsPrefill> std::string check() {
  using entry = bool(bool is_attention, bool is_prefill, char *text, size_t size);
  const std::string file = backend_library().string();
  auto *const run =
      reinterpret_cast<entry *>(shared_library(file.c_str()).symbol("tandem_ggml_check"));
  if (!run)
    throw std::runtime_error(file + " is older than this command; install both again");
  std::array<char, 1024> said{};
  if (!run(IsAttention, IsPrefill, said.data(), said.size()))
    throw std::runtime_error(said.data());
  return said.data();
}

} // namespace

std::span<const device_check> backend_checks() {
  static constexpr std::array checks{device_check{"Q4_K matmul, 1 token", check<false, false>},
                                     device_check{"Q4_K matmul, 512", check<false, true>},
                                     device_check{"attention, 1 token", check<true, false>},
                                     device_check{"attention, 512", check<true, true>}};
  return checks;
}

} // namespace tandem::cli
