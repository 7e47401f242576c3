// Included by one small file for each format, so that formats compile side by side.
#pragma once

#include "kernels/matmul/byte_matmul_kernel.hpp"
#include "kernels/matmul/matmul_kernel.hpp"
#include "kernels/matvec/matvec_kernel.hpp"

namespace tandem::ggml::tuned {

extern template struct format_kernels<q4_k>;

template <class Format>
void format_kernels<Format>::matvec(sycl::queue &queue, const matmul_set &set,
                                    const matvec_shape &shape, const matvec_prologue &prologue) {
  // The two mostly take turns, and the instruction cache has room for one kernel.
  if constexpr (std::is_same_v<Format, companion_of<q4_k>>) {
    matvec_shape as_companion = shape;
    as_companion.first_companion_group = 0;
    as_companion.companion_slots = shape.slots;
    format_kernels<q4_k>::matvec(queue, set, as_companion, prologue);
  } else {
    const std::size_t group_size = std::size_t{shape.sub_groups} * lanes;
    const sycl::nd_range<1> range(group_size * shape.groups, group_size);
    queue.submit([&](sycl::handler &handler) {
      const local_bytes local(shape.local_bytes, handler);
      const auto run = [&]<matvec_form Form>() {
        using usual = matvec_kernel<Format, Form>;
        using for_turing = matvec_kernel<Format, Form, Form != matvec_form::single>;
        if (sycl::is_compatible<usual>(queue.get_device()))
          handler.parallel_for(range, usual{format_value<Format>, set, shape, prologue, local});
        else
          handler.parallel_for(range,
                               for_turing{format_value<Format>, set, shape, prologue, local});
      };
      if (shape.form == matvec_form::tokens)
        run.template operator()<matvec_form::tokens>();
      else if (shape.form == matvec_form::summing)
        run.template operator()<matvec_form::summing>();
      else
        run.template operator()<matvec_form::single>();
    });
  }
}

template <class Format>
void format_kernels<Format>::matmul(sycl::queue &queue, const matmul_set &set,
                                    const matmul_shape &shape, const matmul_scratch &scratch) {
  const auto run = [&]<std::uint32_t M, std::uint32_t Pairs>() {
    launch(queue, shape.groups(), matmul_shape::local_bytes(M) + set.grid_bytes,
           matmul_kernel<Format, M, Pairs>{format_value<Format>, {set, shape, scratch}});
  };
  if constexpr (Format::quantised) {
    const auto run_bytes = [&]<std::uint32_t Pairs>() {
      launch(queue, shape.groups(), matmul_shape::byte_local_bytes(Pairs) + set.grid_bytes,
             byte_matmul_kernel<Format, Pairs>{format_value<Format>, {set, shape, scratch}});
    };
    if (shape.takes_bytes)
      return shape.sub_groups == 8 ? run_bytes.template operator()<8>()
                                   : run_bytes.template operator()<16>();
  }
  constexpr std::uint32_t tall = is_light<Format> ? 16 : 8;
  if (shape.sub_groups == 16 && shape.columns == 32)
    run.template operator()<32, tall>();
  else if (shape.sub_groups == 16)
    run.template operator()<64, tall>();
  else if (shape.columns == 32)
    run.template operator()<32, 8>();
  else if (shape.columns == 64)
    run.template operator()<64, 8>();
  else if (shape.sub_groups == 8)
    run.template operator()<128, 8>();
  else
    run.template operator()<128, 12>();
}

} // namespace tandem::ggml::tuned
