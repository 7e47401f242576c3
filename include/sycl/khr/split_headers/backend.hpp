#pragma once

#include <sycl/backend_traits.hpp>
#include <sycl/khr/split_headers/version.hpp>
