#pragma once

#include <sycl/common_functions.hpp>
#include <sycl/khr/split_headers/version.hpp>
