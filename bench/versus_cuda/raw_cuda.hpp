#pragma once

#include <filesystem>

/// A stream of NVIDIA's driver with nothing in between. Every failure throws. What it creates lasts
/// until the process ends.
class raw_cuda {
public:
  using kernel = struct CUfunc_st *;

  /// Works in the context that owns the allocation, so that both sides use the same memory.
  explicit raw_cuda(const void *allocation);

  kernel load_file(const std::filesystem::path &file, const char *name) const;
  /// A kernel that adds 1 to the int that its one argument points to.
  kernel load_increment() const;

  void launch(kernel function, unsigned groups, unsigned group_size, void **arguments) const;
  void wait() const;

private:
  template <class... Arguments> void call(const char *name, Arguments... arguments) const;

  void *m_library;
  void *m_stream = nullptr;
  int (*m_launch)(kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
  int (*m_synchronize)(void *);
};
