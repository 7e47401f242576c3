// All of SYCL 2020 that Tandem has; docs/sycl.md says what that is.
#pragma once

#ifndef __clang__
#error "compile SYCL with tandem++; in CMake, give this file's target to add_sycl_to_target"
#endif

#ifndef SYCL_LANGUAGE_VERSION
#define SYCL_LANGUAGE_VERSION 202012L
#endif
#define SYCL_IMPLEMENTATION_TANDEM 1
#define SYCL_FEATURE_SET_FULL 1
#define SYCL_KHR_DEFAULT_CONTEXT 1
#define SYCL_KHR_QUEUE_EMPTY_QUERY 1
#define SYCL_KHR_QUEUE_FLUSH 1
#define SYCL_EXT_ONEAPI_ENQUEUE_BARRIER 1
#define SYCL_EXT_ONEAPI_QUEUE_EMPTY 1

#include <sycl/detail/kernel_library.hpp>

#include <sycl/accessor.hpp>
#include <sycl/backend_traits.hpp>
#include <sycl/buffer.hpp>
#include <sycl/detail/accessor_commands.hpp>
#include <sycl/device_copyable.hpp>
#include <sycl/device_selector.hpp>
#include <sycl/ext/oneapi/command_graph.hpp>
#include <sycl/ext/oneapi/device_info.hpp>
#include <sycl/host_accessor.hpp>
#include <sycl/kernel.hpp>
#include <sycl/kernel_bundle_functions.hpp>
#include <sycl/khr/max_work_group_queries.hpp>
#include <sycl/legacy_accessor.hpp>
#include <sycl/local_accessor.hpp>
#include <sycl/queue.hpp>
#include <sycl/reduction.hpp>
#include <sycl/stream.hpp>
#include <sycl/usm.hpp>
#include <sycl/usm_allocator.hpp>

// Other implementations include these, and many programs rely on it.
#include <cassert>
#include <cfloat>
#include <climits>
#include <iostream>
