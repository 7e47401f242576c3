// Lists for the code that every program compiles, where a std::vector would add a twentieth to the
// time that a small file takes.
#pragma once

#include <cstddef>

namespace sycl::detail {

/// A growing array of plain values. New ones are not initialised.
template <class Value> class heap_list {
public:
  heap_list() = default;
  heap_list(const heap_list &) = delete;
  heap_list &operator=(const heap_list &) = delete;
  ~heap_list() { ::operator delete(m_begin); }

  [[gnu::noinline]] Value *grow_to(std::size_t count) {
    if (count > static_cast<std::size_t>(m_limit - m_begin)) {
      auto *larger = static_cast<Value *>(::operator new(sizeof(Value[2]) * count));
      if (m_begin)
        __builtin_memcpy(static_cast<void *>(larger), m_begin,
                         sizeof(Value[1]) * (m_end - m_begin));
      ::operator delete(m_begin);
      m_begin = larger;
      m_limit = larger + 2 * count;
    }
    m_end = m_begin + count;
    return m_begin;
  }

  const Value *begin() const { return m_begin; }

private:
  Value *m_begin = nullptr;
  Value *m_end = nullptr;
  Value *m_limit = nullptr;
};

/// Reaches for the heap only once it outgrows `Capacity`.
template <class Value, std::size_t Capacity> class short_list {
public:
  void push_back(Value value) {
    Value *values = m_count < Capacity ? m_first : m_spilled.grow_to(m_count + 1);
    if (m_count == Capacity)
      __builtin_memcpy(static_cast<void *>(values), m_first, sizeof m_first);
    values[m_count++] = value;
  }

  std::size_t size() const { return m_count; }
  const Value *begin() const { return m_count <= Capacity ? m_first : m_spilled.begin(); }
  const Value *end() const { return begin() + m_count; }

private:
  std::size_t m_count = 0;
  Value m_first[Capacity];
  heap_list<Value> m_spilled;
};

} // namespace sycl::detail
