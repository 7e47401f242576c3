#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/index_array.hpp>
#include <tandem/abi/builtins.h>

#include <array> // the lightest header that defines the iterator tags

namespace sycl {

template <typename DataT, int Dimensions, access_mode AccessMode, target AccessTarget,
          access::placeholder IsPlaceholder>
class accessor;
template <typename DataT, int Dimensions> class local_accessor;

namespace detail {

constexpr access::address_space space_of(target where) noexcept {
  if (where == target::local)
    return access::address_space::local_space;
  return where == target::constant_buffer ? access::address_space::constant_space
                                          : access::address_space::global_space;
}

constexpr bool space_holds(access::address_space outer, access::address_space inner) noexcept {
  return outer == inner || (outer == access::address_space::generic_space &&
                            inner != access::address_space::constant_space);
}

constexpr tandem_address_space checked_space(access::address_space space) noexcept {
  if (space == access::address_space::local_space)
    return TANDEM_SPACE_LOCAL;
  return space == access::address_space::private_space ? TANDEM_SPACE_PRIVATE : TANDEM_SPACE_GLOBAL;
}

/// Whether From* becomes To* by adding const or forgetting the type.
template <typename From, typename To>
inline constexpr bool loosens_to =
    std::is_convertible_v<From *, To *> &&
    (std::is_void_v<To> || std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>>);

} // namespace detail

/// A pointer that names its address space. The compiler infers address spaces by itself, so
/// decorated pointers are ordinary ones.
template <typename ElementType, access::address_space Space,
          access::decorated DecorateAddress = access::decorated::legacy>
class multi_ptr {
  static constexpr bool is_legacy = DecorateAddress == access::decorated::legacy;
  // A legacy pointer to mutable elements could be made from a read-only accessor.
  template <typename T>
  static constexpr bool can_view =
      detail::loosens_to<std::conditional_t<is_legacy, std::remove_const_t<T>, T>, ElementType>;

public:
  static constexpr bool is_decorated = DecorateAddress == access::decorated::yes;
  static constexpr access::address_space address_space = Space;

  using value_type = ElementType;
  using element_type = ElementType;
  using pointer = ElementType *;
  using reference = std::add_lvalue_reference_t<ElementType>;
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = std::ptrdiff_t;
  using pointer_t = pointer;
  using const_pointer_t = const ElementType *;
  using reference_t = reference;
  using const_reference_t = std::add_lvalue_reference_t<const ElementType>;

  constexpr multi_ptr() noexcept = default;
  constexpr multi_ptr(std::nullptr_t) noexcept {}
  template <bool Legacy = is_legacy, detail::require<Legacy> = 0>
  constexpr multi_ptr(pointer address) noexcept : m_address(address) {}
  template <bool Legacy = is_legacy, detail::require<!Legacy> = 0>
  constexpr explicit multi_ptr(pointer address) noexcept : m_address(address) {}

  template <
      typename T, int D, access_mode Mode, target Target, access::placeholder Placeholder,
      detail::require<detail::space_holds(Space, detail::space_of(Target)) &&
                      can_view<std::conditional_t<Mode == access_mode::read, const T, T>>> = 0>
  multi_ptr(const accessor<T, D, Mode, Target, Placeholder> &source)
      : m_address(
            const_cast<std::remove_const_t<T> *>(static_cast<const T *>(source.get_pointer()))) {}
  template <typename T, int D,
            detail::require<detail::space_holds(Space, access::address_space::local_space) &&
                            can_view<T>> = 0>
  multi_ptr(const local_accessor<T, D> &source)
      : m_address(
            const_cast<std::remove_const_t<T> *>(static_cast<const T *>(source.get_pointer()))) {}

  /// Adds const, forgets the type, changes the decoration or widens to the generic space.
  template <typename T, access::address_space OtherSpace, access::decorated Decoration,
            detail::require<detail::loosens_to<T, ElementType> &&
                            detail::space_holds(Space, OtherSpace)> = 0>
  constexpr multi_ptr(const multi_ptr<T, OtherSpace, Decoration> &other) noexcept
      : m_address(other.get()) {}
  /// Gives a void pointer a type, or narrows from the generic space.
  template <
      typename T, access::address_space OtherSpace, access::decorated Decoration,
      detail::require<(detail::loosens_to<T, ElementType> && OtherSpace != Space &&
                       detail::space_holds(OtherSpace, Space)) ||
                      (std::is_void_v<T> && !std::is_void_v<ElementType> && OtherSpace == Space &&
                       std::is_const_v<T> <= std::is_const_v<ElementType>)> = 0>
  constexpr explicit multi_ptr(const multi_ptr<T, OtherSpace, Decoration> &other) noexcept
      : m_address(static_cast<pointer>(other.get())) {}

  constexpr reference operator*() const noexcept { return *m_address; }
  constexpr pointer operator->() const noexcept { return m_address; }
  constexpr pointer get() const noexcept { return m_address; }
  constexpr pointer get_raw() const noexcept { return m_address; }
  constexpr pointer get_decorated() const noexcept { return m_address; }
  /// Subscripts, differences and comparisons are the built-in ones, through this conversion.
  constexpr operator pointer() const noexcept { return m_address; }

  void prefetch(size_t /*count*/) const noexcept {}

  constexpr multi_ptr &operator+=(difference_type offset) noexcept {
    m_address += offset;
    return *this;
  }
  constexpr multi_ptr &operator-=(difference_type offset) noexcept { return *this += -offset; }
  constexpr multi_ptr &operator++() noexcept { return *this += 1; }
  constexpr multi_ptr &operator--() noexcept { return *this -= 1; }
  constexpr multi_ptr operator++(int) noexcept { return multi_ptr(m_address++); }
  constexpr multi_ptr operator--(int) noexcept { return multi_ptr(m_address--); }

  // Templates, so that they are a better match than the built-in operators for any integer.
  template <typename Offset, detail::require<std::is_convertible_v<Offset, difference_type>> = 0>
  constexpr multi_ptr operator+(const Offset &offset) const noexcept {
    return multi_ptr(m_address + static_cast<difference_type>(offset));
  }
  template <typename Offset, detail::require<std::is_convertible_v<Offset, difference_type>> = 0>
  constexpr multi_ptr operator-(const Offset &offset) const noexcept {
    return multi_ptr(m_address - static_cast<difference_type>(offset));
  }
  template <typename Offset, detail::require<std::is_integral_v<Offset>> = 0>
  friend constexpr multi_ptr operator+(Offset offset, const multi_ptr &base) noexcept {
    return base + offset;
  }

#define TANDEM_NULL_ORDER(op)                                                                      \
  friend bool operator op(const multi_ptr &a, std::nullptr_t) noexcept {                           \
    return a.m_address op pointer();                                                               \
  }                                                                                                \
  friend bool operator op(std::nullptr_t, const multi_ptr &b) noexcept {                           \
    return pointer() op b.m_address;                                                               \
  }
  TANDEM_NULL_ORDER(<)
  TANDEM_NULL_ORDER(>)
  TANDEM_NULL_ORDER(<=)
  TANDEM_NULL_ORDER(>=)
#undef TANDEM_NULL_ORDER

private:
  pointer m_address = nullptr;
};

template <typename T, int D, access_mode Mode, target Target, access::placeholder Placeholder>
multi_ptr(accessor<T, D, Mode, Target, Placeholder>)
    -> multi_ptr<std::conditional_t<Mode == access_mode::read, const T, T>,
                 detail::space_of(Target), access::decorated::no>;
template <typename T, int D>
multi_ptr(local_accessor<T, D>)
    -> multi_ptr<T, access::address_space::local_space, access::decorated::no>;

/// In a kernel, null for an address in another space.
template <access::address_space Space, access::decorated DecorateAddress, typename ElementType>
multi_ptr<ElementType, Space, DecorateAddress> address_space_cast(ElementType *address) noexcept {
  // A file that is compiled without the plugin has neither kernels nor builtins.
#if __has_cpp_attribute(sycl::reqd_sub_group_size)
  constexpr tandem_address_space space = detail::checked_space(Space);
  if constexpr (Space != access::address_space::generic_space)
    if (__tandem_lies_outside(address, space))
      return nullptr;
#endif
  return multi_ptr<ElementType, Space, DecorateAddress>(address);
}

template <typename ElementType, access::address_space Space,
          access::decorated DecorateAddress = access::decorated::legacy>
multi_ptr<ElementType, Space, DecorateAddress> make_ptr(ElementType *address) noexcept {
  return address_space_cast<Space, DecorateAddress>(address);
}

template <typename T> struct remove_decoration {
  using type = T;
};
template <typename T> using remove_decoration_t = T;

template <typename T, access::decorated IsDecorated = access::decorated::legacy>
using global_ptr = multi_ptr<T, access::address_space::global_space, IsDecorated>;
template <typename T> using raw_global_ptr = global_ptr<T, access::decorated::no>;
template <typename T> using decorated_global_ptr = global_ptr<T, access::decorated::yes>;

template <typename T, access::decorated IsDecorated = access::decorated::legacy>
using local_ptr = multi_ptr<T, access::address_space::local_space, IsDecorated>;
template <typename T> using raw_local_ptr = local_ptr<T, access::decorated::no>;
template <typename T> using decorated_local_ptr = local_ptr<T, access::decorated::yes>;

template <typename T, access::decorated IsDecorated = access::decorated::legacy>
using private_ptr = multi_ptr<T, access::address_space::private_space, IsDecorated>;
template <typename T> using raw_private_ptr = private_ptr<T, access::decorated::no>;
template <typename T> using decorated_private_ptr = private_ptr<T, access::decorated::yes>;

template <typename T, access::decorated IsDecorated = access::decorated::legacy>
using generic_ptr = multi_ptr<T, access::address_space::generic_space, IsDecorated>;
template <typename T> using raw_generic_ptr = generic_ptr<T, access::decorated::no>;
template <typename T> using decorated_generic_ptr = generic_ptr<T, access::decorated::yes>;

template <typename T> using constant_ptr = multi_ptr<T, access::address_space::constant_space>;

} // namespace sycl
