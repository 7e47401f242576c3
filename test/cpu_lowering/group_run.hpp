#pragma once

#include "device_run.hpp"

#include <functional>

namespace tandem::test {

constexpr int groups = 3;

/// What `function(item, local)` returns for each work-item. `local` has an int for each.
template <int Width = 0, class Function> std::vector<int> run(int size, Function function) {
  return outputs_of<int>(groups * size, [&](sycl::handler &handler, int *outputs) {
    const sycl::local_accessor<int> local(size, handler);
    const sycl::nd_range<1> range(groups * size, size);
    const auto body = [=](sycl::nd_item<1> item) {
      outputs[item.get_global_id(0)] = function(item, &local[0]);
    };
    if constexpr (Width == 0)
      handler.parallel_for(range, body);
    else
      handler.parallel_for(range, [=](sycl::nd_item<1> item)
                                      [[sycl::reqd_sub_group_size(Width)]] { body(item); });
  });
}

inline std::vector<int> expected(int size, const std::function<int(int group, int id)> &value) {
  std::vector<int> values(groups * size);
  for (int index = 0; index < groups * size; ++index)
    values[index] = value(index / size, index % size);
  return values;
}

inline int id_of(sycl::nd_item<1> item) { return item.get_local_id(0); }
inline int size_of(sycl::nd_item<1> item) { return item.get_local_range(0); }

} // namespace tandem::test
