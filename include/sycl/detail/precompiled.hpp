// What the compiler keeps precompiled in its cache. Programs do not include it.
#include <sycl/sycl.hpp>
