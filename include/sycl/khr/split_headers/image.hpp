#pragma once

#include <sycl/image_accessor.hpp>
#include <sycl/khr/split_headers/version.hpp>
