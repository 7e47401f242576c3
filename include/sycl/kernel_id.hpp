#pragma once

#include <sycl/detail/kernel_entry.hpp>
#include <sycl/device.hpp>

namespace sycl {

/// Valid while the library that holds its kernel is open.
class kernel_id : public detail::compared_by_handle<kernel_id> {
public:
  kernel_id() = delete;
  const char *get_name() const noexcept { return m_kernel->name; }

private:
  friend struct detail::internals;
  explicit kernel_id(tandem_kernel *kernel) : m_kernel(kernel) {}
  tandem_kernel *handle() const { return m_kernel; }

  tandem_kernel *m_kernel;
};

namespace detail {

inline bool runs_on(const kernel_id &id, const device &where) noexcept {
  tandem_kernel *kernel = internals::handle(id);
  tandem_device *native = internals::handle(where);
  return has_aspects(*tandem_device_describe(native), kernel->required_aspects) &&
         tandem_kernel_runs_on(kernel, native, nullptr);
}

} // namespace detail

/// A kernel that was given no name goes by the type of its function object.
template <class Name> kernel_id get_kernel_id() {
  tandem_kernel *kernel = tandem_kernel_find(&detail::kernel_identity<Name>);
  if (!kernel)
    detail::fail(errc::runtime, "the program has no kernel of this name");
  return detail::internals::make<kernel_id>(kernel);
}

inline std::vector<kernel_id> get_kernel_ids();

/// Defined as the friend of a template, the function is compiled only by the files that call it.
template <class Id, class Kernel> struct kernel_id_list {
  friend std::vector<Id> get_kernel_ids() {
    std::vector<Kernel *> kernels(tandem_kernels(nullptr, 0));
    tandem_kernels(kernels.data(), kernels.size());
    std::vector<Id> ids;
    for (Kernel *kernel : kernels)
      if (kernel) // a library may have been closed between the two calls
        ids.push_back(detail::internals::make<Id>(kernel));
    return ids;
  }
};
static_assert(std::is_empty_v<kernel_id_list<kernel_id, tandem_kernel>>);

inline bool is_compatible(const std::vector<kernel_id> &ids, const device &where) {
  bool all = true;
  for (const kernel_id &id : ids)
    all = all && detail::runs_on(id, where);
  return all;
}

template <class Name> bool is_compatible(const device &where) {
  return detail::runs_on(get_kernel_id<Name>(), where);
}

} // namespace sycl

template <> struct std::hash<sycl::kernel_id> : sycl::detail::hashed_by_handle {};
