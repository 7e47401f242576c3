// Small things that several drivers need in order to describe their devices.
#pragma once

#include "driver/driver.hpp"

#include <array>
#include <cstdio>
#include <initializer_list>

namespace tandem::driver {

inline std::string bus_id_text(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function) {
  std::array<char, 40> id{};
  std::snprintf(id.data(), id.size(), "%04x:%02x:%02x.%x", domain, bus, device, function);
  return id.data();
}

inline uint32_t
capability_bits(std::initializer_list<std::pair<bool, tandem_capability>> features) {
  uint32_t bits = 0;
  for (const auto &[present, capability] : features)
    bits |= present ? capability : 0;
  return bits;
}

} // namespace tandem::driver
