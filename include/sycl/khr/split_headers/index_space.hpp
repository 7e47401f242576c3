#pragma once

#include <sycl/khr/split_headers/version.hpp>
#include <sycl/nd_item.hpp>
