#pragma once

#include <cstddef>
#include <vector>

namespace sycl::detail {

/// A growing array of plain values that reaches for the heap only once it outgrows `Capacity`.
template <class Value, std::size_t Capacity> class short_list {
public:
  void push_back(const Value &value) {
    if (m_count < Capacity) {
      m_first[m_count] = value;
    } else {
      if (m_spilled.empty())
        m_spilled.assign(m_first, m_first + Capacity);
      m_spilled.push_back(value);
    }
    ++m_count;
  }

  std::size_t size() const { return m_count; }
  const Value *begin() const { return m_count <= Capacity ? m_first : m_spilled.data(); }
  const Value *end() const { return begin() + m_count; }

private:
  std::size_t m_count = 0;
  Value m_first[Capacity];
  std::vector<Value> m_spilled;
};

} // namespace sycl::detail
