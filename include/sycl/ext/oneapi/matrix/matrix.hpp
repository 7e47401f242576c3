// sycl_ext_oneapi_matrix. All work-items of a full sub-group of 8 or more make each call together.
#pragma once

#include <sycl/detail/matrix_blocks.hpp>
#include <sycl/ext/oneapi/matrix/matrix_types.hpp>
#include <sycl/multi_ptr.hpp>
#include <sycl/sub_group.hpp>

#define SYCL_EXT_ONEAPI_MATRIX 1

namespace sycl::ext::oneapi::experimental::matrix {

template <class Group, class T, use Use, std::size_t Rows, std::size_t Columns,
          layout Layout = layout::dynamic>
struct joint_matrix {
  static_assert(std::is_same_v<Group, sub_group>, "a joint_matrix belongs to a sub_group");
  using storage_element_type = std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>;

  sycl::detail::matrix_blocks<storage_element_type, Rows, Columns> blocks;
};

/// To nearest, and away from zero at a tie.
inline float round_to_tf32(const float &value) {
  const auto bits = sycl::bit_cast<std::uint32_t>(value);
  return __builtin_isnan(value) ? value : sycl::bit_cast<float>((bits + 0x1000) & ~0x1fffU);
}

namespace detail {

template <class T>
std::size_t place_of(std::size_t row, std::size_t column, std::size_t stride, layout order) {
  constexpr std::size_t packed = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  if (order == layout::ext_intel_packed)
    return row / packed * stride + column * packed + row % packed;
  return order == layout::col_major ? column * stride + row : row * stride + column;
}

template <class Blocks, class T>
void load(Blocks &blocks, const T *source, std::size_t stride, layout order) {
  Blocks::for_each([&](std::uint32_t index, std::size_t row, std::size_t column) {
    blocks[index] = source[place_of<T>(row, column, stride, order)];
  });
}

template <class Blocks, class T>
void store(const Blocks &blocks, T *destination, std::size_t stride, layout order) {
  Blocks::for_each([&](std::uint32_t index, std::size_t row, std::size_t column) {
    destination[place_of<T>(row, column, stride, order)] = blocks[index];
  });
  __tandem_sub_group_barrier(); // a load in another layout may follow
}

template <class From, class To, std::size_t Rows, std::size_t Columns>
void convert(const sycl::detail::matrix_blocks<From, Rows, Columns> &from,
             sycl::detail::matrix_blocks<To, Rows, Columns> &to) {
  to.for_each([&](std::uint32_t index, std::size_t, std::size_t) {
    to[index] = static_cast<To>(from[index]);
  });
}

template <class T, class Blocks> Blocks as_factor(Blocks blocks) {
  if constexpr (std::is_same_v<T, precision::tf32>)
    Blocks::for_each([&](std::uint32_t index, std::size_t, std::size_t) {
      blocks[index] =
          sycl::bit_cast<float>(sycl::bit_cast<std::uint32_t>(blocks[index]) & ~0x1fffU);
    });
  return blocks;
}

} // namespace detail

template <class Group, class Matrix, class Function>
auto joint_matrix_apply(Group, Matrix &matrix, Function &&function)
    -> std::void_t<decltype(function(matrix.blocks[0]))> {
  matrix.blocks.for_each(
      [&](std::uint32_t index, std::size_t, std::size_t) { function(matrix.blocks[index]); });
}

template <class Group, class First, class Second, use Use, std::size_t Rows, std::size_t Columns,
          layout Layout, class Function>
void joint_matrix_apply(Group, joint_matrix<Group, First, Use, Rows, Columns, Layout> &first,
                        joint_matrix<Group, Second, Use, Rows, Columns, Layout> &second,
                        Function &&function) {
  first.blocks.for_each([&](std::uint32_t index, std::size_t, std::size_t) {
    function(first.blocks[index], second.blocks[index]);
  });
}

template <class Group, class Matrix, class Value>
void joint_matrix_fill(Group group, Matrix &matrix, const Value &value) {
  using element = typename Matrix::storage_element_type;
  joint_matrix_apply(group, matrix, [&](element &each) { each = static_cast<element>(value); });
}

template <class Group, class Source, class Destination>
void joint_matrix_copy(Group, const Source &source, Destination &destination) {
  detail::convert(source.blocks, destination.blocks);
}

template <class Group, class T, std::size_t Rows, std::size_t Columns, class Stored,
          access::address_space Space, access::decorated Decorated>
void joint_matrix_load(Group, joint_matrix<Group, T, use::accumulator, Rows, Columns> &matrix,
                       multi_ptr<Stored, Space, Decorated> source, std::size_t stride,
                       layout order) {
  detail::load(matrix.blocks, source.get_raw(), stride, order);
}

template <class Group, class T, use Use, std::size_t Rows, std::size_t Columns, layout Layout,
          class Stored, access::address_space Space, access::decorated Decorated>
void joint_matrix_load(Group, joint_matrix<Group, T, Use, Rows, Columns, Layout> &matrix,
                       multi_ptr<Stored, Space, Decorated> source, std::size_t stride) {
  static_assert(Layout != layout::dynamic,
                "give the layout in the matrix's type, or to the load of an accumulator");
  detail::load(matrix.blocks, source.get_raw(), stride, Layout);
}

template <class Group, class T, std::size_t Rows, std::size_t Columns, access::address_space Space,
          access::decorated Decorated>
void joint_matrix_store(Group,
                        const joint_matrix<Group, T, use::accumulator, Rows, Columns> &matrix,
                        multi_ptr<T, Space, Decorated> destination, std::size_t stride,
                        layout order) {
  detail::store(matrix.blocks, destination.get_raw(), stride, order);
}

/// d = a * b + c
template <class Group, class A, class B, class C, class D, std::size_t M, std::size_t N,
          std::size_t K, layout OfA, layout OfB>
void joint_matrix_mad(Group, joint_matrix<Group, D, use::accumulator, M, N> &d,
                      const joint_matrix<Group, A, use::a, M, K, OfA> &a,
                      const joint_matrix<Group, B, use::b, K, N, OfB> &b,
                      const joint_matrix<Group, C, use::accumulator, M, N> &c) {
  sycl::detail::matrix_blocks<std::conditional_t<std::is_arithmetic_v<D>, D, float>, M, N> sums;
  detail::convert(c.blocks, sums);
  sycl::detail::multiply_blocks(sums, detail::as_factor<A>(a.blocks),
                                detail::as_factor<B>(b.blocks));
  detail::convert(sums, d.blocks);
}

template <std::size_t Rows, std::size_t Columns, class Group, class T, class... Properties>
void joint_matrix_prefetch(Group, T *, std::size_t, layout, Properties...) {}

} // namespace sycl::ext::oneapi::experimental::matrix

namespace sycl::ext::intel::experimental::matrix {

/// Also passes each element's row and column.
template <class Group, class Matrix, class Function>
auto joint_matrix_apply(Group, Matrix &matrix, Function &&function)
    -> std::void_t<decltype(function(matrix.blocks[0], std::size_t(), std::size_t()))> {
  matrix.blocks.for_each([&](std::uint32_t index, std::size_t row, std::size_t column) {
    function(matrix.blocks[index], row, column);
  });
}

} // namespace sycl::ext::intel::experimental::matrix
