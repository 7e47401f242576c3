// A loop with a barrier is no loop on the CPU, and a GPU's code has no lines to warn about.
// RUN: %compile -O2 %s
#include <kernel.hpp>

void submit(uint32_t *data, uint32_t count) {
  kernel([=]() [[sycl::reqd_sub_group_size(32)]] {
    for (uint32_t round = 0; round < count; ++round)
#pragma unroll
      for (uint32_t step = 0; step < count; ++step)
        if (data[step])
          data[local_id()] += __tandem_shuffle(step, 1);
  });
}
