#pragma once

#include <algorithm>
#include <string_view>

namespace tandem {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

} // namespace tandem
