// Keeps a large and rare alternative of a variant on the heap, so that the others stay small.
#pragma once

#include <memory>

namespace tandem::ggml {

template <class Value> class boxed {
public:
  boxed(const Value &value) // NOLINT(*-explicit-*): it stands for the value
      : m_value(std::make_unique<Value>(value)) {}
  boxed(const boxed &other) : boxed(*other) {}
  boxed(boxed &&) noexcept = default;
  boxed &operator=(boxed other) noexcept {
    m_value.swap(other.m_value);
    return *this;
  }
  ~boxed() = default;

  Value &operator*() { return *m_value; }
  const Value &operator*() const { return *m_value; }

private:
  std::unique_ptr<Value> m_value;
};

template <class Value> const Value &unboxed(const Value &value) { return value; }
template <class Value> const Value &unboxed(const boxed<Value> &box) { return *box; }

} // namespace tandem::ggml
