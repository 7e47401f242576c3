#pragma once

#include <sycl/atomic.hpp>
#include <sycl/khr/split_headers/version.hpp>
