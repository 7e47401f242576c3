// The table of device time per kernel that TANDEM_PROFILE asks for.
#pragma once

#include "runtime/timeline.hpp"

namespace tandem {

inline bool profile_started = false; // written only before the first device exists

inline void start_profile() { profile_started = true; }
inline bool is_profiling() { return profile_started; }

/// Adds the time between two markers to the table when it is released.
keepsake profile_sample(std::string kernel, shared_marker start, shared_marker end);

/// To standard error, longest total first.
void print_profile();

} // namespace tandem
