#pragma once

#include <sycl/integer_functions.hpp>
#include <sycl/khr/split_headers/version.hpp>
