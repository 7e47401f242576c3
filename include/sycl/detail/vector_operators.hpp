// The operators of vec, its swizzles and marray, which find them through a base in this namespace.
// A scalar operand is converted to the element type and applied to every element.
#pragma once

#include <sycl/detail/elementwise.hpp>

namespace sycl::detail {

template <typename Left, typename Right>
using wider_operand = std::conditional_t<(shape<Left>::size >= shape<Right>::size), Left, Right>;

template <typename Left, typename Right, typename Vector = wider_operand<Left, Right>>
using vector_result =
    std::enable_if_t<is_vector<Vector> && accompanies<Vector, Left> && accompanies<Vector, Right>,
                     plain<Vector>>;

template <typename T> using truth_of = reshaped<T, typename shape<T>::truth>;

/// Like `map`, where truth becomes -1 in a vec and `true` elsewhere.
template <typename T, typename Test, typename... Operands>
constexpr truth_of<T> map_test(Test test, const Operands &...operands) {
  return map<truth_of<T>>([&](auto... scalars) { return test(scalars...) ? -1 : 0; }, operands...);
}

/// The operand's element, as the element type of Vector.
template <typename Vector, typename T> constexpr auto operand_at(const T &operand, int index) {
  return static_cast<scalar_t<Vector>>(element_at(operand, index));
}

#define TANDEM_VECTOR_ARITHMETIC(op)                                                               \
  template <typename Left, typename Right, typename Vector = vector_result<Left, Right>,           \
            typename = decltype(scalar_t<Vector>() op scalar_t<Vector>())>                         \
  constexpr Vector operator op(const Left &left, const Right &right) {                             \
    return generate<Vector>(                                                                       \
        [&](int i) { return operand_at<Vector>(left, i) op operand_at<Vector>(right, i); });       \
  }                                                                                                \
  template <typename Left, typename Right = plain<std::decay_t<Left>>,                             \
            typename Vector = std::remove_reference_t<Left>,                                       \
            require<is_vector<std::remove_const_t<Vector>>> = 0>                                   \
  constexpr auto operator op## =                                                                   \
      (Left && left, const Right &right)->decltype(left = left op right) {                         \
    return left = left op right;                                                                   \
  }
#define TANDEM_VECTOR_COMPARISON(op)                                                               \
  template <typename Left, typename Right, typename Vector = vector_result<Left, Right>>           \
  constexpr truth_of<Vector> operator op(const Left &left, const Right &right) {                   \
    return generate<truth_of<Vector>>([&](int i) {                                                 \
      return (operand_at<Vector>(left, i) op operand_at<Vector>(right, i)) ? -1 : 0;               \
    });                                                                                            \
  }

TANDEM_VECTOR_ARITHMETIC(+)
TANDEM_VECTOR_ARITHMETIC(-)
TANDEM_VECTOR_ARITHMETIC(*)
TANDEM_VECTOR_ARITHMETIC(/)
TANDEM_VECTOR_ARITHMETIC(%)
TANDEM_VECTOR_ARITHMETIC(&)
TANDEM_VECTOR_ARITHMETIC(|)
TANDEM_VECTOR_ARITHMETIC(^)
TANDEM_VECTOR_ARITHMETIC(<<)
TANDEM_VECTOR_ARITHMETIC(>>)
TANDEM_VECTOR_COMPARISON(&&)
TANDEM_VECTOR_COMPARISON(||)
TANDEM_VECTOR_COMPARISON(==)
TANDEM_VECTOR_COMPARISON(!=)
TANDEM_VECTOR_COMPARISON(<)
TANDEM_VECTOR_COMPARISON(>)
TANDEM_VECTOR_COMPARISON(<=)
TANDEM_VECTOR_COMPARISON(>=)
#undef TANDEM_VECTOR_COMPARISON
#undef TANDEM_VECTOR_ARITHMETIC

template <typename T> using any_vector = std::enable_if_t<is_vector<T>, plain<T>>;

template <typename T> constexpr any_vector<T> operator+(const T &x) { return x; }
template <typename T> constexpr any_vector<T> operator-(const T &x) {
  return map<plain<T>>([](auto a) { return -a; }, x);
}
template <typename T> constexpr truth_of<any_vector<T>> operator!(const T &x) {
  return map_test<T>([](auto a) { return !a; }, x);
}
template <typename T, typename = decltype(~scalar_t<T>())>
constexpr any_vector<T> operator~(const T &x) {
  // Bools are promoted first, as in C++, and so all become true.
  return map<plain<T>>(
      [](std::conditional_t<std::is_same_v<scalar_t<T>, bool>, int, scalar_t<T>> a) { return ~a; },
      x);
}

template <typename T, typename = any_vector<std::decay_t<T>>> constexpr auto &operator++(T &&x) {
  return x += 1;
}
template <typename T, typename = any_vector<std::decay_t<T>>> constexpr auto &operator--(T &&x) {
  return x -= 1;
}
template <typename T> constexpr any_vector<std::decay_t<T>> operator++(T &&x, int) {
  const any_vector<std::decay_t<T>> before = x;
  x += 1;
  return before;
}
template <typename T> constexpr any_vector<std::decay_t<T>> operator--(T &&x, int) {
  const any_vector<std::decay_t<T>> before = x;
  x -= 1;
  return before;
}

/// What a vector of one element converts to. See `scalar_index`.
template <typename T, size_t Size>
using sole_element = std::conditional_t<Size == 1, T, not_a_scalar>;

/// How many elements of type T a constructor's argument gives; too many if it can give none.
template <typename T, typename Part>
inline constexpr size_t elements_from =
    is_vector<Part> && std::is_same_v<scalar_t<Part>, T> ? shape<Part>::size
    : std::is_convertible_v<Part, T>                     ? 1
                                                         : size_t(1) << 48;

/// Copies the elements of `part` to `elements`, from index `next` on, and advances `next`.
template <typename T, typename Part>
constexpr void append(T *elements, int &next, const Part &part) {
  if constexpr (is_vector<Part>) {
#pragma unroll
    for (int i = 0; i < int(shape<Part>::size); ++i)
      elements[next++] = static_cast<T>(part[i]);
  } else {
    elements[next++] = static_cast<T>(part);
  }
}

} // namespace sycl::detail
