#pragma once

#include <sycl/context.hpp>
#include <sycl/device_selector.hpp>
#include <sycl/khr/split_headers/version.hpp>
