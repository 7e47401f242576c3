#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace tandem::cli {

/// Indented. Bytes that are not UTF-8 are replaced.
inline std::string json_text(const nlohmann::ordered_json &value) {
  return value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace tandem::cli
