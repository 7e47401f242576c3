// The name that oneAPI gave this header first.
#pragma once

#include <sycl/ext/oneapi/experimental/complex/complex.hpp>
