#pragma once

#include <sycl/group_barrier.hpp>
#include <sycl/khr/split_headers/version.hpp>
