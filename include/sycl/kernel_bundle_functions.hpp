// Getting bundles, and making them from others. All are templates, which cost only their callers.
#pragma once

#include <sycl/kernel_bundle.hpp>

namespace sycl {
namespace detail {

template <class Device>
void require_among(const std::vector<Device> &wanted, const std::vector<Device> &offered,
                   const char *offerer) {
  if (wanted.empty())
    fail(errc::invalid, "a kernel bundle needs at least one device");
  for (const Device &each : wanted) {
    tandem_device *whole = internals::handle(each);
    while (whole && !holds(offered, internals::make<Device>(whole)))
      whole = tandem_device_parent(whole);
    if (!whole)
      fail(errc::invalid,
           each.template get_info<info::device::name>() + " is not a device of " + offerer);
  }
}

template <class Device> bool runs_on_any(const kernel_id &id, const std::vector<Device> &devices) {
  bool any = false;
  for (const Device &each : devices)
    any = any || runs_on(id, each);
  return any;
}

/// A bundle of those of the kernels that run on one of the devices, and that `selects` accepts.
template <bundle_state State, class Selector>
kernel_bundle<State> make_bundle(const context &owner, const std::vector<device> &devices,
                                 const std::vector<kernel_id> &ids, Selector selects) {
  require_among(devices, owner.get_devices(), "the context");
  bundle_contents<State> contents{owner, {}, {}, {}};
  for (const device &each : devices)
    add_once(contents.devices, each);
  for (const kernel_id &id : ids)
    if (const auto image = internals::make<device_image<State>>(id);
        runs_on_any(id, devices) && selects(image))
      add_once(contents.images, image);
  return internals::make<kernel_bundle<State>>(std::move(contents));
}

template <bundle_state To, bundle_state From>
kernel_bundle<To> merge_bundles(const std::vector<kernel_bundle<From>> &bundles,
                                const std::vector<device> &devices) {
  if (bundles.empty())
    fail(errc::invalid, "the list of kernel bundles is empty");
  std::vector<kernel_id> ids;
  specializations constants;
  for (const kernel_bundle<From> &bundle : bundles) {
    if (bundle.get_context() != bundles.front().get_context())
      fail(errc::invalid, "the kernel bundles belong to different contexts");
    require_among(devices, bundle.get_devices(), "the kernel bundle");
    for (const kernel_id &id : bundle.get_kernel_ids())
      ids.push_back(id);
    constants.complete_with(internals::handle(bundle)->constants);
  }
  auto merged =
      make_bundle<To>(bundles.front().get_context(), devices, ids, [](auto &) { return true; });
  internals::handle(merged)->constants = constants;
  return merged;
}

template <bundle_state State>
std::vector<device> common_devices(const std::vector<kernel_bundle<State>> &bundles) {
  std::vector<device> common;
  for (const device &each :
       bundles.empty() ? std::vector<device>() : bundles.front().get_devices()) {
    bool in_all = true;
    for (const kernel_bundle<State> &bundle : bundles)
      in_all = in_all && holds(bundle.get_devices(), each);
    if (in_all)
      common.push_back(each);
  }
  return common;
}

using input_bundle = kernel_bundle<bundle_state::input>;
using object_bundle = kernel_bundle<bundle_state::object>;

} // namespace detail

template <bundle_state State, class Selector>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       Selector selector) {
  return detail::make_bundle<State>(owner, devices, get_kernel_ids(), selector);
}
template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return get_kernel_bundle<State>(owner, devices, [](auto &) { return true; });
}
template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       const std::vector<kernel_id> &ids) {
  auto bundle = detail::make_bundle<State>(owner, devices, ids, [](auto &) { return true; });
  for (const kernel_id &id : ids)
    if (!bundle.has_kernel(id))
      detail::fail(errc::invalid, std::string("kernel ") + id.get_name() +
                                      " runs on none of the devices; ask is_compatible first");
  return bundle;
}
template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return get_kernel_bundle<State>(owner, devices, {get_kernel_id<Name>()});
}

template <bundle_state State, class Selector>
kernel_bundle<State> get_kernel_bundle(const context &owner, Selector selector) {
  return get_kernel_bundle<State>(owner, owner.get_devices(), selector);
}
template <bundle_state State> kernel_bundle<State> get_kernel_bundle(const context &owner) {
  return get_kernel_bundle<State>(owner, owner.get_devices());
}
template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
  return get_kernel_bundle<State>(owner, owner.get_devices(), ids);
}
template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner) {
  return get_kernel_bundle<Name, State>(owner, owner.get_devices());
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return !get_kernel_bundle<State>(owner, devices).empty();
}
template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices,
                       const std::vector<kernel_id> &ids) {
  detail::require_among(devices, owner.get_devices(), "the context");
  bool all = true;
  for (const kernel_id &id : ids)
    all = all && detail::runs_on_any(id, devices);
  return all;
}
template <class Name, bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
  return has_kernel_bundle<State>(owner, devices, {get_kernel_id<Name>()});
}
template <bundle_state State> bool has_kernel_bundle(const context &owner) {
  return has_kernel_bundle<State>(owner, owner.get_devices());
}
template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
  return has_kernel_bundle<State>(owner, owner.get_devices(), ids);
}
template <class Name, bundle_state State> bool has_kernel_bundle(const context &owner) {
  return has_kernel_bundle<Name, State>(owner, owner.get_devices());
}

template <bundle_state State>
kernel_bundle<State> join(const std::vector<kernel_bundle<State>> &bundles) {
  if (bundles.empty())
    return get_kernel_bundle<State>(detail::default_context(device()), std::vector<kernel_id>());
  const std::vector<device> devices = detail::common_devices(bundles);
  for (const kernel_bundle<State> &bundle : bundles)
    if (bundle.get_devices().size() != devices.size())
      detail::fail(errc::invalid, "only kernel bundles for the same devices can be joined");
  return detail::merge_bundles<State>(bundles, devices);
}

template <bundle_state To = bundle_state::object>
kernel_bundle<To> compile(const detail::input_bundle &input, const std::vector<device> &devices,
                          const property_list & = {}) {
  return detail::merge_bundles<To, bundle_state::input>({input}, devices);
}
template <bundle_state To = bundle_state::object>
kernel_bundle<To> compile(const detail::input_bundle &input, const property_list & = {}) {
  return compile<To>(input, input.get_devices());
}

template <bundle_state To = bundle_state::executable>
kernel_bundle<To> link(const std::vector<detail::object_bundle> &objects,
                       const std::vector<device> &devices, const property_list & = {}) {
  return detail::merge_bundles<To>(objects, devices);
}
template <bundle_state To = bundle_state::executable>
kernel_bundle<To> link(const std::vector<detail::object_bundle> &objects,
                       const property_list & = {}) {
  return link<To>(objects, detail::common_devices(objects));
}
template <bundle_state To = bundle_state::executable>
kernel_bundle<To> link(const detail::object_bundle &object, const std::vector<device> &devices,
                       const property_list & = {}) {
  return detail::merge_bundles<To, bundle_state::object>({object}, devices);
}
template <bundle_state To = bundle_state::executable>
kernel_bundle<To> link(const detail::object_bundle &object, const property_list & = {}) {
  return link<To>(object, object.get_devices());
}

template <bundle_state To = bundle_state::executable>
kernel_bundle<To> build(const detail::input_bundle &input, const std::vector<device> &devices,
                        const property_list & = {}) {
  return compile<To>(input, devices);
}
template <bundle_state To = bundle_state::executable>
kernel_bundle<To> build(const detail::input_bundle &input, const property_list & = {}) {
  return compile<To>(input);
}

} // namespace sycl
