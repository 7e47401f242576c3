#pragma once

#include <sycl/detail/buffer_reference.hpp>
#include <sycl/detail/buffer_view.hpp>
#include <sycl/multi_ptr.hpp>

namespace sycl {

/// A command's access to a buffer. Made without a handler it is a placeholder, which
/// `handler::require` binds to any number of commands.
template <class T, int Dimensions, access_mode Mode, target Target, access::placeholder Placeholder>
class accessor
    : public detail::buffer_view<detail::accessed_type<T, Mode>, Dimensions,
                                 detail::buffer_reference>,
      public detail::compared_by_handle<accessor<T, Dimensions, Mode, Target, Placeholder>> {
  using element = detail::accessed_type<T, Mode>;
  using view = detail::buffer_view<element, Dimensions, detail::buffer_reference>;
  using tag = mode_target_tag_t<Mode, Target>;
  static constexpr int rank = view::rank;
  static constexpr bool is_for_host = Target == target::host_task;

public:
  template <access::decorated Decorated>
  using accessor_ptr = multi_ptr<element, detail::space_of(Target), Decorated>;

  accessor() = default;

  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, handler &commands,
           const property_list &properties = {})
      : accessor(
            detail::request_access<T, Dimensions, Mode>(source, source.get_range(), {}, properties),
            commands) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, handler &commands, tag,
           const property_list &properties = {})
      : accessor(
            detail::request_access<T, Dimensions, Mode>(source, source.get_range(), {}, properties),
            commands) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, handler &commands, range<rank> box,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, {}, properties),
                 commands) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, handler &commands, range<rank> box, tag,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, {}, properties),
                 commands) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, handler &commands, range<rank> box, id<rank> offset,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, offset, properties),
                 commands) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, handler &commands, range<rank> box, id<rank> offset,
           tag, const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, offset, properties),
                 commands) {}

  // Placeholders

  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, source.get_range(), {},
                                                             properties)) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, tag, const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, source.get_range(), {},
                                                             properties)) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, range<rank> box,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, {}, properties)) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, range<rank> box, tag,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, {}, properties)) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, range<rank> box, id<rank> offset,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, offset, properties)) {}
  template <class U, class Allocator>
  accessor(buffer<U, rank, Allocator> &source, range<rank> box, id<rank> offset, tag,
           const property_list &properties = {})
      : accessor(detail::request_access<T, Dimensions, Mode>(source, box, offset, properties)) {}

  template <class U, access_mode OtherMode, access::placeholder Other,
            detail::if_narrows<T, Mode, U, OtherMode> = 0>
  accessor(const accessor<U, Dimensions, OtherMode, Target, Other> &other) : view(other.m_layout) {}

  /// The last template argument means nothing since SYCL 2020.
  template <access::placeholder Other, std::enable_if_t<Other != Placeholder, int> = 0>
  accessor(const accessor<T, Dimensions, Mode, Target, Other> &other) : view(other.m_layout) {}

  template <class U = element, detail::if_assignable<U, Dimensions> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it assigns the element
  const accessor &operator=(const T &value) const {
    *this->corner() = value;
    return *this;
  }

  void swap(accessor &other) noexcept { std::swap(this->m_layout, other.m_layout); }
  bool is_placeholder() const { return this->m_layout.memory.is_placeholder(); }

  template <access::decorated Decorated> accessor_ptr<Decorated> get_multi_ptr() const noexcept {
    return accessor_ptr<Decorated>(this->origin());
  }
  auto get_pointer() const noexcept {
    if constexpr (is_for_host)
      return this->origin();
    else if constexpr (Target == target::constant_buffer)
      return constant_ptr<T>(const_cast<T *>(this->origin()));
    else
      return get_multi_ptr<access::decorated::legacy>();
  }

private:
  friend struct detail::internals;
  template <class> friend struct detail::accessor_commands;
  template <class, int, access_mode, target, access::placeholder> friend class accessor;

  explicit accessor(const detail::buffer_request<rank> &request)
      : view({*request.state, request.corner_bytes, request.mode}, request) {}
  accessor(const detail::buffer_request<rank> &request, handler &commands)
      : view({*request.state, request.corner_bytes, request.mode,
              detail::internals::handle(commands), is_for_host},
             request) {}

  std::uintptr_t handle() const { return this->m_layout.memory.identity(); }
};

template <class T, int D, class A>
accessor(buffer<T, D, A> &, handler &, const property_list & = {}) -> accessor<T, D>;
template <class T, int D, class A, access_mode Mode, target Target>
accessor(buffer<T, D, A> &, handler &, mode_target_tag_t<Mode, Target>, const property_list & = {})
    -> accessor<T, D, Mode, Target>;
template <class T, int D, class A>
accessor(buffer<T, D, A> &, handler &, detail::exactly<range<D>>, const property_list & = {})
    -> accessor<T, D>;
template <class T, int D, class A, access_mode Mode, target Target>
accessor(buffer<T, D, A> &, handler &, detail::exactly<range<D>>, mode_target_tag_t<Mode, Target>,
         const property_list & = {}) -> accessor<T, D, Mode, Target>;
template <class T, int D, class A>
accessor(buffer<T, D, A> &, handler &, detail::exactly<range<D>>, detail::exactly<id<D>>,
         const property_list & = {}) -> accessor<T, D>;
template <class T, int D, class A, access_mode Mode, target Target>
accessor(buffer<T, D, A> &, handler &, detail::exactly<range<D>>, detail::exactly<id<D>>,
         mode_target_tag_t<Mode, Target>, const property_list & = {})
    -> accessor<T, D, Mode, Target>;
template <class T, int D, class A>
accessor(buffer<T, D, A> &, const property_list & = {}) -> accessor<T, D>;
template <class T, int D, class A, access_mode Mode, target Target>
accessor(buffer<T, D, A> &, mode_target_tag_t<Mode, Target>, const property_list & = {})
    -> accessor<T, D, Mode, Target>;
template <class T, int D, class A>
accessor(buffer<T, D, A> &, detail::exactly<range<D>>, const property_list & = {})
    -> accessor<T, D>;
template <class T, int D, class A, access_mode Mode, target Target>
accessor(buffer<T, D, A> &, detail::exactly<range<D>>, mode_target_tag_t<Mode, Target>,
         const property_list & = {}) -> accessor<T, D, Mode, Target>;
template <class T, int D, class A>
accessor(buffer<T, D, A> &, detail::exactly<range<D>>, detail::exactly<id<D>>,
         const property_list & = {}) -> accessor<T, D>;
template <class T, int D, class A, access_mode Mode, target Target>
accessor(buffer<T, D, A> &, detail::exactly<range<D>>, detail::exactly<id<D>>,
         mode_target_tag_t<Mode, Target>, const property_list & = {})
    -> accessor<T, D, Mode, Target>;

namespace detail {
template <class T, int Dimensions, access_mode Mode, target Target, access::placeholder Placeholder>
inline constexpr bool is_command_accessor<accessor<T, Dimensions, Mode, Target, Placeholder>> =
    Target != target::local && Target != target::host_buffer;
template <class T, int Dimensions, access_mode Mode, target Target, access::placeholder Placeholder>
inline constexpr property_owner owner_kind<accessor<T, Dimensions, Mode, Target, Placeholder>> =
    property_owner::accessor;
} // namespace detail
} // namespace sycl

template <class T, int Dimensions, sycl::access_mode Mode, sycl::target Target,
          sycl::access::placeholder Placeholder>
struct std::hash<sycl::accessor<T, Dimensions, Mode, Target, Placeholder>>
    : sycl::detail::hashed_by_handle {};
