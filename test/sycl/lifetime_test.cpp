// Libraries that come and go, and a program that ends with work in flight. It prints only on
// failure.
#include <sycl/sycl.hpp>

#include <cstdio>
#include <dlfcn.h>

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): statics are what this tests
int written_at_exit[1000];
struct exit_check {
  ~exit_check() {
    if (written_at_exit[999] != 999) {
      std::puts("FAIL: a static buffer was not written back");
      std::fflush(stdout);
      std::_Exit(1);
    }
  }
} const checked_last;
sycl::buffer<int> static_buffer(written_at_exit, 1000);
sycl::queue static_queue;
// NOLINTEND(bugprone-throwing-static-initialization)

/// Closes the library without waiting for its kernel.
bool runs_its_own_kernel(const char *path, int number, int *out) {
  void *library = dlopen((std::string("$ORIGIN/") + path).c_str(), RTLD_NOW);
  if (!library) {
    std::printf("FAIL: %s\n", dlerror());
    return false;
  }
  const auto submit =
      reinterpret_cast<void (*)(sycl::queue &, int *)>(dlsym(library, "submit_number"));
  bool error_is_known = false;
  try {
    submit(static_queue, nullptr);
  } catch (const sycl::exception &error) {
    error_is_known = error.code() == sycl::errc::invalid;
  }
  submit(static_queue, out);
  dlclose(library);
  static_queue.wait_and_throw();
  if (*out != number || !error_is_known)
    std::printf("FAIL: %s wrote %d; error known: %d\n", path, *out, error_is_known);
  return *out == number && error_is_known;
}

} // namespace

int main() try {
  int *out = sycl::malloc_host<int>(1, static_queue);
  bool right = true;
  for (int round = 0; round < 4; ++round)
    right = runs_its_own_kernel(FIRST_MODULE, 1, out) &&
            runs_its_own_kernel(SECOND_MODULE, 2, out) && right;
  sycl::free(out, static_queue);

  static_queue.submit([](sycl::handler &handler) {
    const sycl::accessor values(static_buffer, handler, sycl::write_only);
    handler.parallel_for(1000, [=](int index) { values[index] = index; });
  });
  return right ? 0 : 1;
} catch (const std::exception &error) {
  std::printf("FAIL: %s\n", error.what());
  return 1;
}
