// What a kernel writes to a sycl::stream travels as raw values, and the host makes the text. That
// keeps formatting out of device code, and lets the host keep each work-item's statements whole.
#pragma once

#include <sycl/bit_cast.hpp>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

namespace sycl {

enum class stream_manipulator {
  flush,
  dec,
  hex,
  oct,
  noshowbase,
  showbase,
  noshowpos,
  showpos,
  endl,
  fixed,
  scientific,
  hexfloat,
  defaultfloat,
};

namespace detail {

enum class stream_value : std::uint8_t {
  text, // up to eight characters, padded with zeros
  signed_32,
  signed_64,
  unsigned_64,
  real_32,
  real_64,
  pointer,
  manipulator,
  precision,
  width,
};

struct stream_record {
  std::uint64_t item : 56;
  stream_value kind : 8;
  std::uint64_t bits;
};

/// One work-item's formatting state and unflushed text. It formats as std::ostream does.
class stream_writer {
public:
  void add(const stream_record &record, std::string &output) {
    const std::uint64_t bits = record.bits;
    switch (record.kind) {
    case stream_value::text:
      for (std::uint64_t rest = bits; rest != 0; rest >>= 8)
        m_pending += static_cast<char>(rest);
      return;
    case stream_value::signed_32:
      return add_integer(m_base == 'd' ? bits : static_cast<std::uint32_t>(bits), m_base);
    case stream_value::signed_64:
      return add_integer(bits, m_base);
    case stream_value::unsigned_64:
      return add_integer(bits, m_base == 'd' ? 'u' : m_base);
    case stream_value::real_32:
      return add_real(bit_cast<float>(static_cast<std::uint32_t>(bits)));
    case stream_value::real_64:
      return add_real(bit_cast<double>(bits));
    case stream_value::pointer:
      return add_number("%#*.*llx", -1, static_cast<unsigned long long>(bits));
    case stream_value::precision:
      m_precision = static_cast<int>(bits);
      return;
    case stream_value::width:
      m_width = static_cast<int>(bits);
      return;
    case stream_value::manipulator:
      return apply(static_cast<stream_manipulator>(bits), output);
    }
  }

  void flush(std::string &output) {
    output += m_pending;
    m_pending.clear();
  }

private:
  void apply(stream_manipulator change, std::string &output) {
    using name = stream_manipulator;
    const auto after = [change](name first) {
      return static_cast<int>(change) - static_cast<int>(first);
    };
    if (change == name::endl)
      m_pending += '\n';
    if (change == name::endl || change == name::flush)
      flush(output);
    else if (change <= name::oct)
      m_base = "dxo"[after(name::dec)];
    else if (change <= name::showbase)
      m_shows_base = change == name::showbase;
    else if (change <= name::showpos)
      m_shows_sign = change == name::showpos;
    else
      m_notation = "feag"[after(name::fixed)];
  }

  void add_integer(unsigned long long value, char conversion) {
    const bool is_decimal = conversion == 'd' || conversion == 'u';
    const char *flags = is_decimal ? (m_shows_sign ? "%+" : "%") : (m_shows_base ? "%#" : "%");
    add_number(std::string(flags) + "*.*ll" + conversion, -1, value);
  }

  void add_real(double value) {
    add_number(std::string(m_shows_sign ? "%+" : "%") + "*.*" + m_notation,
               m_notation == 'a' ? -1 : m_precision, value);
  }

  template <class Number> void add_number(const std::string &format, int precision, Number value) {
    const int length = std::snprintf(nullptr, 0, format.c_str(), m_width, precision, value);
    std::string text(length > 0 ? length : 0, ' ');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), m_width, precision, value);
    m_pending += text;
    m_width = 0;
  }

  std::string m_pending;
  int m_precision = 6;
  int m_width = 0;
  char m_base = 'd';
  char m_notation = 'g';
  bool m_shows_base = false;
  bool m_shows_sign = false;
};

/// Statements in the order of their flushing, then what was never flushed.
template <class Writer> std::string stream_text(const stream_record *records, std::size_t count) {
  std::string output;
  std::vector<Writer> writers;
  std::unordered_map<std::uint64_t, typename std::vector<Writer>::size_type> writer_of_item;
  for (const stream_record *record = records; record != records + count; ++record) {
    const auto [place, is_new] = writer_of_item.try_emplace(+record->item, writers.size());
    if (is_new)
      writers.emplace_back();
    writers[place->second].add(*record, output);
  }
  for (Writer &writer : writers)
    writer.flush(output);
  return output;
}

} // namespace detail
} // namespace sycl
