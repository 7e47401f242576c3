#pragma once

#include <sycl/info/kernel.hpp>
#include <sycl/kernel_bundle.hpp>

namespace sycl {

/// A kernel of a bundle, for queries. It is launched by its function object, as any other is.
class kernel : public detail::compared_by_handle<kernel> {
  using bundle = kernel_bundle<bundle_state::executable>;
  using image = device_image<bundle_state::executable>;

public:
  kernel() = delete;

  backend get_backend() const noexcept { return m_bundle.get_backend(); }
  context get_context() const { return m_bundle.get_context(); }
  bundle get_kernel_bundle() const { return m_bundle; }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    return Descriptor::query(code());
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
  const image *handle() const { return m_image; }
  tandem_kernel &code() const { return *detail::internals::handle(*m_image); }

  detail::kernel_on_device on(const device &where) const {
    if (!detail::runs_on(detail::internals::make<kernel_id>(&code()), where))
      detail::fail(errc::invalid, std::string("kernel ") + code().name + " does not run on " +
                                      where.get_info<info::device::name>());
    return {code(), detail::internals::handle(where)};
  }

  bundle m_bundle;
  const image *m_image;
};

} // namespace sycl

template <> struct std::hash<sycl::kernel> : sycl::detail::hashed_by_handle {};
