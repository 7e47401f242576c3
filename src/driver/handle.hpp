// Between the vendors' handles and the numbers that carry them through the runtime.
#pragma once

#include <cstdint>

namespace tandem::driver {

template <class Handle> Handle as_handle(uintptr_t bits) { return reinterpret_cast<Handle>(bits); }

inline uintptr_t as_bits(const void *handle) { return reinterpret_cast<uintptr_t>(handle); }

/// For a std::unique_ptr to something that the program owns.
template <class Result, class Handle> Result leave_alone(Handle) { return Result(); }

} // namespace tandem::driver
