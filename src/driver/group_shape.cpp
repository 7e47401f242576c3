#include "driver/group_shape.hpp"

#include <algorithm>

namespace tandem::driver {

extent shape_group(const extent &global_size, uint64_t items, const extent &limit) {
  extent shape{};
  for (size_t axis = 0; axis < 3; ++axis) {
    shape[axis] = std::min({global_size[axis], limit[axis], items});
    items /= shape[axis];
  }
  return shape;
}

} // namespace tandem::driver
