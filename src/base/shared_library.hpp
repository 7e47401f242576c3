#pragma once

namespace tandem {

/// A shared library that stays open for the rest of the process.
class shared_library {
public:
  /// Throws std::runtime_error if it does not load.
  explicit shared_library(const char *name);
  /// The program, with the libraries whose symbols are global.
  static shared_library whole_process();
  /// The open library in which an address lies, or else the whole process.
  static shared_library holding(const void *address);

  /// Null if there is none.
  void *symbol(const char *name) const;

private:
  explicit shared_library(void *handle) : m_handle(handle) {}

  void *m_handle;
};

} // namespace tandem
