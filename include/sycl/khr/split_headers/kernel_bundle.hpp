#pragma once

#include <sycl/kernel.hpp>
#include <sycl/kernel_bundle_functions.hpp>
#include <sycl/khr/split_headers/version.hpp>
