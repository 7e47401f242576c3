// All of SYCL 2020 that Tandem has; docs/sycl.md says what that is.
#pragma once

#include <sycl/khr/split_headers/version.hpp>

#include <sycl/detail/kernel_library.hpp>

#include <sycl/accessor.hpp>
#include <sycl/backend_objects.hpp>
#include <sycl/buffer.hpp>
#include <sycl/detail/accessor_commands.hpp>
#include <sycl/device_copyable.hpp>
#include <sycl/device_selector.hpp>
#include <sycl/ext/oneapi/command_graph.hpp>
#include <sycl/ext/oneapi/device_architecture.hpp>
#include <sycl/ext/oneapi/device_info.hpp>
#include <sycl/ext/oneapi/experimental/current_device.hpp>
#include <sycl/host_accessor.hpp>
#include <sycl/image_accessor.hpp>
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

// These slow every file down, so only builds that were written for icpx get them.
#ifdef TANDEM_ONEAPI_INCLUDES
#include <sycl/ext/oneapi/experimental/enqueue_functions.hpp>
#include <sycl/ext/oneapi/matrix/matrix.hpp>

#include <iomanip>
#include <numeric>
#include <sstream>
#endif
