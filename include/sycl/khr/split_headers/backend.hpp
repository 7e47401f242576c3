#pragma once

#include <sycl/backend_objects.hpp>
#include <sycl/khr/split_headers/version.hpp>
