#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

namespace tandem {

/// Joins strings and integers into a message.
template <class... Parts> std::string text(const Parts &...parts) {
  std::string joined;
  const auto append = [&joined]<class Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part> || std::is_enum_v<Part>)
      joined += std::to_string(part);
    else
      joined += part;
  };
  (append(parts), ...);
  return joined;
}

/// A failure that reaches the user. Its status is a value of sycl::errc.
class error : public std::runtime_error {
public:
  template <class... Parts>
  explicit error(int status, const Parts &...parts)
      : std::runtime_error(text(parts...)), m_status(status) {}

  int status() const { return m_status; }

private:
  int m_status;
};

} // namespace tandem
