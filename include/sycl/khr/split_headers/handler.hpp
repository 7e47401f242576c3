#pragma once

#include <sycl/handler.hpp>
#include <sycl/khr/split_headers/version.hpp>
