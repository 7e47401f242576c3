// Kernels are compiled ahead of time, so a bundle in any state is only a list of them, with the
// values of specialization constants. Each kernel is a device image of its own.
#pragma once

#include <sycl/context.hpp>
#include <sycl/detail/specializations.hpp>
#include <sycl/kernel_id.hpp>

namespace sycl {

enum class bundle_state { input, object, executable };

class kernel;

template <bundle_state State>
class device_image : public detail::compared_by_handle<device_image<State>> {
public:
  device_image() = delete;

  bool has_kernel(const kernel_id &id) const noexcept { return id == m_id; }
  bool has_kernel(const kernel_id &id, const device &where) const noexcept {
    return has_kernel(id) && detail::runs_on(id, where);
  }

private:
  friend struct detail::internals;
  explicit device_image(kernel_id id) : m_id(id) {}
  tandem_kernel *handle() const { return detail::internals::handle(m_id); }

  kernel_id m_id;
};

namespace detail {

template <class Item> bool holds(const std::vector<Item> &items, const Item &wanted) {
  bool found = false;
  for (const Item &item : items)
    found = found || item == wanted;
  return found;
}

template <class Item> void add_once(std::vector<Item> &items, const Item &added) {
  if (!holds(items, added))
    items.push_back(added);
}

template <bundle_state State> struct bundle_contents {
  context owner;
  std::vector<device> devices;
  std::vector<device_image<State>> images;
  specializations constants;
  native_handle adopted = {}; // the program of make_kernel_bundle
};

} // namespace detail

template <bundle_state State>
class kernel_bundle : public detail::compared_by_handle<kernel_bundle<State>> {
  template <bundle_state Wanted, bundle_state Actual>
  using only_in = std::enable_if_t<Wanted == Actual, int>;
  using contents = detail::bundle_contents<State>;

public:
  using device_image_iterator = typename std::vector<device_image<State>>::const_iterator;

  kernel_bundle() = delete;

  bool empty() const noexcept { return m_contents->images.empty(); }
  backend get_backend() const noexcept { return m_contents->owner.get_backend(); }
  context get_context() const noexcept { return m_contents->owner; }
  std::vector<device> get_devices() const noexcept { return m_contents->devices; }
  device_image_iterator begin() const { return m_contents->images.begin(); }
  device_image_iterator end() const { return m_contents->images.end(); }

  bool has_kernel(const kernel_id &id) const noexcept {
    return find(detail::internals::handle(id)->identity);
  }
  bool has_kernel(const kernel_id &id, const device &where) const noexcept {
    return has_kernel(id) && detail::runs_on(id, where);
  }
  template <class Name> bool has_kernel() const noexcept {
    return find(&detail::kernel_identity<Name>);
  }
  template <class Name> bool has_kernel(const device &where) const noexcept {
    return has_kernel<Name>() && is_compatible<Name>(where);
  }

  std::vector<kernel_id> get_kernel_ids() const {
    std::vector<kernel_id> ids;
    for (const device_image<State> &image : *this)
      ids.push_back(detail::internals::make<kernel_id>(detail::internals::handle(image)));
    return ids;
  }

  template <bundle_state Actual = State, only_in<bundle_state::executable, Actual> = 0>
  auto get_kernel(const kernel_id &id) const {
    return kernel_at(detail::internals::handle(id)->identity);
  }
  template <class Name, bundle_state Actual = State, only_in<bundle_state::executable, Actual> = 0>
  auto get_kernel() const {
    return kernel_at(&detail::kernel_identity<Name>);
  }

  bool contains_specialization_constants() const noexcept { return uses_constant(nullptr); }
  bool native_specialization_constant() const noexcept { return false; }
  template <auto &Name> bool has_specialization_constant() const noexcept {
    return uses_constant(&Name);
  }
  template <auto &Name, bundle_state Actual = State, only_in<bundle_state::input, Actual> = 0>
  void set_specialization_constant(detail::constant_type<Name> value) {
    m_contents->constants.template set<Name>(value);
  }
  template <auto &Name> detail::constant_type<Name> get_specialization_constant() const {
    return m_contents->constants.template get<Name>();
  }

private:
  friend struct detail::internals;
  friend class handler;
  explicit kernel_bundle(contents made) : m_contents(std::make_shared<contents>(std::move(made))) {}
  contents *handle() const { return m_contents.get(); }

  const device_image<State> *find(const void *identity) const {
    for (const device_image<State> &image : *this)
      if (detail::internals::handle(image)->identity == identity)
        return &image;
    return nullptr;
  }

  template <class Kernel = kernel> Kernel kernel_at(const void *identity) const {
    const device_image<State> *image = find(identity);
    if (!image)
      detail::fail(errc::invalid, "the bundle does not hold this kernel; ask has_kernel first");
    return detail::internals::make<Kernel>(*this, image);
  }

  /// A null name stands for any.
  bool uses_constant(const void *name) const {
    for (const device_image<State> &image : *this) {
      const tandem_kernel &code = *detail::internals::handle(image);
      for (std::uint32_t index = 0; index < code.hidden_count; ++index)
        if (code.hidden[index].kind == TANDEM_HIDDEN_SPECIALIZATION_CONSTANT &&
            (!name || code.hidden[index].variable == name))
          return true;
    }
    return false;
  }

  std::shared_ptr<contents> m_contents;
};

} // namespace sycl

template <sycl::bundle_state State>
struct std::hash<sycl::device_image<State>> : sycl::detail::hashed_by_handle {};
template <sycl::bundle_state State>
struct std::hash<sycl::kernel_bundle<State>> : sycl::detail::hashed_by_handle {};
