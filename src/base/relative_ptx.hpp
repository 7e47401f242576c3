// PTX with each register's number counted from the last one that an instruction of its kind wrote.
// Repeated code then has repeated text, and compresses to three quarters of the size.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tandem {
namespace detail {

// No PTX holds these. A distance follows them in decimal.
inline constexpr char forward_mark = '\1', backward_mark = '\2';

/// Copies the code. After each `%` and its letters, `rewrite(rest, base, made)` may take a number
/// from the rest of the code, append its other form, and return the register's own number.
template <class Rewrite> std::string with_registers(std::string_view code, Rewrite rewrite) {
  std::string made;
  made.reserve(code.size() + code.size() / 8);
  std::map<std::string_view, std::int64_t> bases;
  for (size_t start = 0; (start = code.find('%')) != std::string_view::npos;) {
    const size_t end =
        std::min(code.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start + 1), code.size());
    const bool is_first_operand = start != 0 && code[start - 1] == '\t';
    std::int64_t &base = bases[code.substr(start, end - start)];
    made += code.substr(0, end);
    code.remove_prefix(end);
    if (const std::int64_t number = rewrite(code, base, made); is_first_operand)
      base = number;
  }
  return made += code;
}

/// Negative, with nothing taken, unless the text starts with a number of 32 bits.
inline std::int64_t take_number(std::string_view &text) {
  std::uint32_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{})
    return -1;
  text.remove_prefix(end - text.data());
  return number;
}

} // namespace detail

inline std::string to_relative_ptx(std::string_view ptx) {
  using namespace detail;
  return with_registers(ptx, [](std::string_view &rest, std::int64_t base, std::string &made) {
    const std::int64_t number = rest.starts_with('0') ? -1 : take_number(rest);
    if (number < 0)
      return base;
    made += number < base ? backward_mark : forward_mark;
    made += std::to_string(number < base ? base - number : number - base);
    return number;
  });
}

inline std::string from_relative_ptx(std::string_view code) {
  using namespace detail;
  return with_registers(code, [](std::string_view &rest, std::int64_t base, std::string &made) {
    const bool is_backward = rest.starts_with(backward_mark);
    if (!is_backward && !rest.starts_with(forward_mark))
      return base;
    rest.remove_prefix(1);
    const std::int64_t number = base + take_number(rest) * (is_backward ? -1 : 1);
    made += std::to_string(number);
    return number;
  });
}

} // namespace tandem
