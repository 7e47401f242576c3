#pragma once

#include <sycl/accessor.hpp>
#include <sycl/detail/accessor_commands.hpp>
#include <sycl/host_accessor.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/legacy_accessor.hpp>
#include <sycl/local_accessor.hpp>
