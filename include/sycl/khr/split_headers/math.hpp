#pragma once

#include <sycl/geometric_functions.hpp>
#include <sycl/integer_functions.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/relational_functions.hpp>
