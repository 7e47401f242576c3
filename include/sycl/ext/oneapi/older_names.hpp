// What oneAPI programs call things that are now standard SYCL or C++.
#pragma once

#include <sycl/atomic_ref.hpp>
#include <sycl/functional.hpp>
#include <sycl/item.hpp>
#include <sycl/khr/work_item_queries.hpp>

#include <cstdio>

namespace sycl::ext::oneapi {

using sycl::atomic_fence;
using sycl::atomic_ref;
using sycl::bit_and;
using sycl::bit_or;
using sycl::bit_xor;
using sycl::maximum;
using sycl::memory_order;
using sycl::memory_scope;
using sycl::minimum;
using sycl::multiplies;
using sycl::plus;
using sycl::sub_group;

namespace experimental {
using khr::this_group;
using khr::this_nd_item;
using khr::this_sub_group;
using std::printf;
} // namespace experimental

} // namespace sycl::ext::oneapi
