#pragma once

#include "driver/hip/context.hpp"

namespace tandem::driver::hip {

std::unique_ptr<driver::stream> make_stream(context &card);
/// See device::adopt_stream and device::adopt_marker.
std::unique_ptr<driver::stream> adopt_stream(context &card, stream_handle handle);
std::shared_ptr<driver::marker> adopt_marker(context &card, event_handle handle);

} // namespace tandem::driver::hip
