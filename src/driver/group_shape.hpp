#pragma once

#include "driver/driver.hpp"

namespace tandem::driver {

/// A group of at most `items` work-items for a range that is not empty: as long along axis 0 as the
/// range and `limit` allow, with what is left going to the next axes.
extent shape_group(const extent &global_size, uint64_t items, const extent &limit);

} // namespace tandem::driver
