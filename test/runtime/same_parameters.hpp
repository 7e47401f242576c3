#pragma once

#include <type_traits>

namespace tandem::driver {

/// Whether two functions are called alike, whatever the names of their types.
template <class Outcome, class... Ours, class... Theirs>
constexpr bool same_parameters(int (*)(Ours...), Outcome (*)(Theirs...)) {
  static_assert(sizeof(Outcome) == sizeof(int));
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some parameters are handles
  return (
      (sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>) &&
      ...);
}

} // namespace tandem::driver
