#include "driver/spirv_code.hpp"

#include <tandem/abi/spirv.h>

#include <cstring>
#include <span>
#include <vector>

namespace tandem::driver {
namespace {

/// The first instruction of this kind that has `value` as its word at `place`, or nothing.
std::vector<uint32_t> find_instruction(const std::string &code, uint32_t kind, size_t place,
                                       uint32_t value) {
  constexpr size_t header_words = 5;
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  std::memcpy(words.data(), code.data(), std::span(words).size_bytes());
  // An instruction starts with its length and its kind, in 16 bits each.
  for (size_t at = header_words, length = 0; at < words.size(); at += length) {
    length = words[at] >> 16;
    if (length == 0 || length > words.size() - at)
      break;
    const std::span instruction(&words[at], length);
    if ((instruction[0] & 0xffff) == kind && place < length && instruction[place] == value)
      return {instruction.begin(), instruction.end()};
  }
  return {};
}

} // namespace

bool calls_printf(const std::string &code) {
  constexpr uint32_t extended_instruction = 12, opencl_printf = 184;
  return !find_instruction(code, extended_instruction, 4, opencl_printf).empty();
}

sub_group_use find_sub_group_use(const std::string &code) {
  constexpr uint32_t execution_mode = 16, sub_group_size = 35, group_sum = 264, reduce = 0;
  const std::vector<uint32_t> mode = find_instruction(code, execution_mode, 2, sub_group_size);
  return {mode.empty() ? 0 : mode.back(), !find_instruction(code, group_sum, 4, reduce).empty(),
          code.find(TANDEM_SPIRV_SUB_GROUPS_DIVERGE) != std::string::npos};
}

} // namespace tandem::driver
