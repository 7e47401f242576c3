#pragma once

#include <string>
#include <vector>

namespace tandem::driver::hip {

/// The targets whose code runs on a processor such as "gfx1100", best first: its own, and then its
/// family's if this version of HIP loads generic code. None if the compiler does not know it.
std::vector<std::string> targets_for(const std::string &processor, int version);

} // namespace tandem::driver::hip
