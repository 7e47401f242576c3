// Lets one definition of a built-in function serve scalars, vec, swizzles and marray.
#pragma once

#include <sycl/functional.hpp>

#include <utility>

namespace sycl {

template <typename DataT, int NumElements> class vec;
template <typename DataT, size_t NumElements> class marray;

namespace detail {

template <typename Vector, int... Indices> class swizzled;

template <typename T, int N> inline constexpr bool is_elementwise<vec<T, N>> = true;
template <typename T, size_t N> inline constexpr bool is_elementwise<marray<T, N>> = true;

template <size_t Bytes>
using signed_of_size = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t,
                       std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;

/// `size` elements of type `element`; `with<U>` is the same shape of another element, and `truth`
/// the element that a comparison gives. A scalar has size zero.
template <typename T> struct shape {
  static constexpr size_t size = 0;
  using element = T;
  using truth = bool;
  template <typename U> using with = U;
};
template <typename T, int N> struct shape<vec<T, N>> {
  static constexpr size_t size = N;
  using element = T;
  using truth = signed_of_size<sizeof(T)>;
  template <typename U> using with = vec<U, N>;
};
template <typename T, size_t N> struct shape<marray<T, N>> {
  static constexpr size_t size = N;
  using element = T;
  using truth = bool;
  template <typename U> using with = marray<U, N>;
};
template <typename Vector, int... Indices>
struct shape<swizzled<Vector, Indices...>>
    : shape<vec<typename Vector::value_type, sizeof...(Indices)>> {};

template <typename T> using same = std::common_type_t<T>; // not deduced
template <typename T> using scalar_t = typename shape<T>::element;
template <typename T, typename U> using reshaped = typename shape<T>::template with<U>;
/// T itself, or the vec that a swizzle stands for.
template <typename T> using plain = reshaped<T, scalar_t<T>>;
template <typename T> inline constexpr bool is_vector = shape<T>::size > 0;
template <typename T>
inline constexpr bool is_vec = !std::is_same_v<typename shape<T>::truth, bool>;

template <typename T>
inline constexpr bool is_floating =
    std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, half>;
template <typename T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// Types that reach float only by way of half. Plain overloads for half would make a call with a
/// half and a float ambiguous.
template <typename... T>
using if_by_half = require<((std::is_convertible_v<T, half> && !is_vector<T>) && ...) &&
                           !(std::is_convertible_v<T, float> && ...)>;

/// Whether `Other` can go with the vector T: as a vector of its shape, or as a scalar for all.
template <typename T, typename Other, typename Element = scalar_t<T>>
inline constexpr bool accompanies =
    std::is_same_v<plain<Other>, reshaped<T, Element>> ||
    (shape<Other>::size <= 1 && std::is_convertible_v<Other, Element>);

template <typename T, typename... Others>
using floating_vector =
    std::enable_if_t<is_vector<T> && is_floating<scalar_t<T>> && (accompanies<T, Others> && ...),
                     plain<T>>;
template <typename T, typename... Others>
using integer_vector =
    std::enable_if_t<is_vector<T> && is_integer<scalar_t<T>> && (accompanies<T, Others> && ...),
                     plain<T>>;

template <typename T> constexpr auto element_at(const T &operand, int index) {
  if constexpr (is_vector<T>)
    return operand[shape<T>::size == 1 ? 0 : index];
  else
    return operand;
}
/// A read of the whole keeps its alignment, so that a vec in memory takes one wide load.
template <typename T, int N> constexpr T element_at(const vec<T, N> &operand, int index) {
  const vec<T, N> whole = operand;
  return whole[N == 1 ? 0 : index];
}

template <typename Vector, typename Function, int... Indices>
constexpr Vector generate(Function &element, std::integer_sequence<int, Indices...>) {
  Vector result{};
  ((result[Indices] = static_cast<scalar_t<Vector>>(element(Indices))), ...);
  return result;
}

/// The vector of `element(index)`. Short ones use no loop, so that they stay in registers.
template <typename Vector, typename Function> constexpr Vector generate(Function element) {
  constexpr int size = shape<Vector>::size;
  if constexpr (size <= 16) {
    return detail::generate<Vector>(element, std::make_integer_sequence<int, size>());
  } else {
    Vector result{};
    for (int i = 0; i < size; ++i)
      result[i] = static_cast<scalar_t<Vector>>(element(i));
    return result;
  }
}

/// Applies `function` to the operands' elements in turn. `Result` may be a scalar.
template <typename Result, typename Function, typename... Operands>
constexpr Result map(Function function, const Operands &...operands) {
  if constexpr (is_vector<Result>)
    return generate<Result>([&](int i) { return function(element_at(operands, i)...); });
  else
    return static_cast<Result>(function(operands...));
}

} // namespace detail
} // namespace sycl

// The scalar forms of built-in functions are templates only so that, after `using namespace sycl`,
// a call which the C library's function of the same name also fits is not ambiguous.
#define TANDEM_SCALAR_FUNCTION template <int = 0>

/// Defines `name` for vectors of one kind (floating_vector, integer_vector) by its scalar forms.
#define TANDEM_VECTOR_FUNCTION(kind, name)                                                         \
  template <typename T, typename... Others>                                                        \
  detail::kind<T, Others...> name(const T &x, const Others &...others) {                           \
    return detail::map<detail::plain<T>>(                                                          \
        [](auto... scalars) { return name(static_cast<detail::scalar_t<T>>(scalars)...); }, x,     \
        others...);                                                                                \
  }
