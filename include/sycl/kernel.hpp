#pragma once

#include <sycl/info/kernel.hpp>
#include <sycl/kernel_bundle.hpp>

namespace sycl {

/// A kernel of a bundle, which is launched by its function object, or one from make_kernel.
class kernel : public detail::compared_by_handle<kernel> {
  using bundle = kernel_bundle<bundle_state::executable>;
  using image = device_image<bundle_state::executable>;

public:
  kernel() = delete;

  backend get_backend() const noexcept { return m_bundle.get_backend(); }
  context get_context() const { return m_bundle.get_context(); }
  bundle get_kernel_bundle() const { return m_bundle; }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    if constexpr (std::is_same_v<Descriptor, info::kernel::num_args>)
      if (m_adopted.get())
        return tandem_native_describe(m_adopted.get())->argument_count;
    return Descriptor::query(code());
  }

  template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
    return get_context().get_backend_info<Descriptor>();
  }

  template <class Descriptor> typename Descriptor::return_type get_info(const device &where) const {
    return Descriptor::query(on(where));
  }

  /// `group` is a range, or a number of work-items.
  template <class Descriptor, class Queue, class Group>
  typename Descriptor::return_type ext_oneapi_get_info(const Queue &runner, const Group &group,
                                                       std::size_t local_bytes) const {
    return Descriptor::query(on(runner.get_device()), range(group).size(), local_bytes);
  }

private:
  friend struct detail::internals;
  kernel(bundle owner, const image *place) : m_bundle(std::move(owner)), m_image(place) {}
  kernel(bundle owner, detail::native_handle adopted)
      : m_bundle(std::move(owner)), m_adopted(std::move(adopted)) {}

  const void *handle() const {
    return m_image ? static_cast<const void *>(m_image) : m_adopted.get();
  }
  tandem_kernel &code() const {
    return m_image ? *detail::internals::handle(*m_image)
                   : *tandem_native_describe(m_adopted.get())->kernel;
  }

  detail::kernel_on_device on(const device &where) const {
    if (!m_image) {
      detail::require_member(get_context(), where);
      return {code(), detail::internals::handle(where),
              tandem_native_describe(m_adopted.get())->max_group_size};
    }
    if (!detail::runs_on(detail::internals::make<kernel_id>(&code()), where))
      detail::fail(errc::invalid, std::string("kernel ") + code().name + " does not run on " +
                                      where.get_info<info::device::name>());
    return {code(), detail::internals::handle(where)};
  }

  bundle m_bundle;
  const image *m_image = nullptr;
  detail::native_handle m_adopted;
};

} // namespace sycl

template <> struct std::hash<sycl::kernel> : sycl::detail::hashed_by_handle {};
