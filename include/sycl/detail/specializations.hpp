#pragma once

#include <sycl/kernel_handler.hpp>

#include <memory>

namespace sycl::detail {

/// The values that a handler or a bundle has given to specialization constants.
class specializations {
public:
  bool empty() const { return !m_latest; }

  template <auto &Name> void set(const constant_type<Name> &value) {
    add(&Name, std::make_shared<constant_type<Name>>(value));
  }
  template <auto &Name> constant_type<Name> get() const {
    return *static_cast<const constant_type<Name> *>(value_of(&Name));
  }

  /// A constant that was never set is its own default value.
  const void *value_of(const void *name) const {
    for (const setting *each = m_latest.get(); each; each = each->earlier.get())
      if (each->name == name)
        return each->value.get();
    return name;
  }

  /// Takes the other's values for the constants that have none.
  template <class = void> void complete_with(const specializations &other) {
    for (const setting *each = other.m_latest.get(); each; each = each->earlier.get())
      if (value_of(each->name) == each->name)
        add(each->name, each->value);
  }

private:
  struct setting {
    const void *name;
    std::shared_ptr<const void> value;
    std::shared_ptr<const setting> earlier;
  };

  // Copies share their settings, so the list is built anew rather than changed.
  template <class = void> void add(const void *name, std::shared_ptr<const void> value) {
    auto list = std::make_shared<setting>(setting{name, std::move(value), nullptr});
    for (const setting *each = m_latest.get(); each; each = each->earlier.get())
      if (each->name != name)
        list = std::make_shared<setting>(setting{each->name, each->value, list});
    m_latest = std::move(list);
  }

  std::shared_ptr<const setting> m_latest;
};

} // namespace sycl::detail
