#pragma once

#include <sycl/device_selector.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/queue.hpp>
