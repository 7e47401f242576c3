// Knows nothing of SYCL, so any compiler will do.
#include <iostream>

int scale_on_device(int value);
int scale_twice_on_device(int value);

#ifdef __clang__
constexpr const char *compiler = "clang";
#else
constexpr const char *compiler = "gcc";
#endif

int main() {
  std::cout << compiler << ' ' << scale_on_device(5) << ' ' << scale_twice_on_device(5) << '\n';
}
