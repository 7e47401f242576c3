#pragma once

#include <sycl/khr/split_headers/version.hpp>
#include <sycl/math_pointer_functions.hpp>
#include <sycl/native_functions.hpp>
