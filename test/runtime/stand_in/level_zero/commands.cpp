// The stand-in's command lists and events.
#include "state.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <set>
#include <utility>

using namespace tandem::stand_in;

struct _ze_command_list_handle_t {
  ze_context_handle_t context;
  bool is_in_order;
  std::shared_ptr<backlog> work = std::make_shared<backlog>();
  std::vector<std::function<void()>> since_barrier = {};
  std::vector<ze_event_handle_t> signals = {}; // of those commands
  std::atomic<bool> is_in_call = false;
};

struct _ze_event_pool_handle_t {
  ze_context_handle_t context;
  ze_event_pool_desc_t description;
  std::set<uint32_t> taken = {};
};

struct _ze_event_handle_t {
  ze_context_handle_t context;
  std::shared_ptr<backlog> work = nullptr; // null until a command is to signal it
  uint64_t count = 0;
  int waiting_commands = 0;
  bool has_output = false;

  bool is_signalled() const { return work && work->ended >= count; }
};

namespace {

using list_handle = ze_command_list_handle_t;
using step_maker = std::function<std::function<void()>()>;

// Whatever may run in any order runs backwards.
void close_batch(list_handle list) {
  std::move(list->since_barrier.rbegin(), list->since_barrier.rend(),
            std::back_inserter(list->work->steps));
  list->since_barrier.clear();
  for (ze_event_handle_t signal : std::exchange(list->signals, {}))
    signal->count = list->work->added();
}

/// `make` gives the command, or nothing to refuse it.
ze_result_t append(list_handle list, ze_event_handle_t signal, const step_maker &make,
                   bool is_barrier = false) {
  if (breaks(list->is_in_call.exchange(true), "one thread at a time uses a list"))
    return refused;
  const std::lock_guard lock(the_mutex);
  const bool is_bad_signal =
      breaks(signal && (signal->work || signal->context != list->context),
             "an event is reset before it is signalled again, in its context");
  const std::function<void()> step = is_bad_signal ? nullptr : make();
  if (step && is_barrier)
    close_batch(list);
  if (step)
    list->since_barrier.push_back(step);
  if (step && signal)
    signal->work = list->work, signal->count = UINT64_MAX, list->signals.push_back(signal);
  if (is_barrier || list->is_in_order)
    close_batch(list);
  list->is_in_call = false;
  return step ? success : refused;
}

ze_result_t copy_rows(list_handle list, void *to, size_t to_pitch, const void *from,
                      size_t from_pitch, size_t width, size_t rows, ze_event_handle_t signal) {
  return append(list, signal, [&] {
    const heap &memory = list->context->memory;
    const bool is_bad = breaks(memory.is_overrun(to, (rows - 1) * to_pitch + width) ||
                                   memory.is_overrun(from, (rows - 1) * from_pitch + width),
                               "a copy stays within its allocations");
    return is_bad ? nullptr : copy_step(to, to_pitch, from, from_pitch, width, rows);
  });
}

bool has_pageable_gaps(list_handle list, const void *start, size_t pitch, size_t width) {
  const std::lock_guard lock(the_mutex);
  return breaks(pitch != width && !list->context->memory.find(start),
                "rows of pageable memory have no gaps, beyond which nothing is pinned");
}

std::function<void()> launch(list_handle list, ze_kernel_handle_t kernel, ze_group_count_t groups) {
  constexpr uint32_t all_memory = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                  ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                  ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
  const auto &[object, frame, details, local] = kernel->arguments;
  const std::array grid{groups.groupCountX, groups.groupCountY, groups.groupCountZ};
  if (breaks(kernel->module->context != list->context, "a kernel runs in its context") ||
      breaks(object.size() != sizeof(kernel_object) || frame.size() != sizeof(tandem_frame) ||
                 details.size() != sizeof(tandem_launch_details) || local.empty(),
             "every argument is set, with its size") ||
      breaks(kernel->group_size == 0 || kernel->group_size > largest_group ||
                 local.size() > local_bytes,
             "a group stays within its limits") ||
      breaks(std::ranges::max(grid) > most_groups, "a grid stays within its limits") ||
      breaks(kernel->access != all_memory, "memory behind pointers is made resident") ||
      breaks(!kernel->module->has_long_offsets, "kernels can reach past 4 GiB"))
    return nullptr;
  ++kernel->pending_launches;
  return [kernel, run = launch_step(object.data(), frame.data(), details.data(), grid)] {
    run(), --kernel->pending_launches;
  };
}

// The pattern is read as late as can be.
std::function<void()> fill(const heap &memory, char *start, const void *pattern, size_t length,
                           size_t bytes) {
  if (breaks(!memory.find(start) || memory.is_overrun(start, bytes),
             "a fill stays within the context's memory") ||
      breaks(!std::has_single_bit(length) || length > longest_pattern ||
                 (reinterpret_cast<uintptr_t>(start) | bytes) % length != 0,
             "a pattern is a short power of two that divides address and size"))
    return nullptr;
  return copy_step(start, length, pattern, 0, length, bytes / length);
}

} // namespace

TANDEM_TABLE(CommandList, command_list) {
  table->pfnCreateImmediate = [](ze_context_handle_t context, ze_device_handle_t device,
                                 auto *queue, auto *made) {
    const bool is_in_order = (queue->flags & ZE_BIT(1)) != 0;
    if (breaks(device != context->device || queue->ordinal != compute_engine || queue->index != 0,
               "a list is made for a queue that computes") ||
        breaks(is_in_order && !device->driver->is_new, "only known flags are used"))
      return refused;
    return *made = new _ze_command_list_handle_t{context, is_in_order}, success;
  };
  table->pfnDestroy = [](list_handle list) {
    const std::lock_guard lock(the_mutex);
    return breaks(!list->work->steps.empty() || !list->since_barrier.empty(),
                  "a list outlives its commands")
               ? refused
               : (delete list, success);
  };
  table->pfnReset = [](list_handle) { return success; }; // see level_zero_tracer.cpp
  table->pfnAppendLaunchKernel = [](auto list, auto kernel, auto *groups, auto signal, auto, auto) {
    return append(list, signal, [&] {
      if (signal)
        signal->has_output = true;
      return launch(list, kernel, *groups);
    });
  };
  table->pfnAppendMemoryCopy = [](auto list, void *to, const void *from, size_t bytes, auto signal,
                                  auto, auto) {
    return copy_rows(list, to, bytes, from, bytes, bytes, 1, signal);
  };
  table->pfnAppendMemoryCopyRegion = [](auto list, void *to, auto *to_region, uint32_t to_pitch,
                                        uint32_t, const void *from, auto *region,
                                        uint32_t from_pitch, uint32_t, auto signal, auto, auto) {
    if (breaks(to_region->width != region->width || to_region->height != region->height ||
                   region->depth != 0,
               "both regions are the same rectangle") ||
        has_pageable_gaps(list, to, to_pitch, region->width) ||
        has_pageable_gaps(list, from, from_pitch, region->width))
      return refused;
    return copy_rows(list, to, to_pitch, from, from_pitch, region->width, region->height, signal);
  };
  table->pfnAppendMemoryFill = [](auto list, void *start, const void *pattern, size_t length,
                                  size_t bytes, auto signal, auto, auto) {
    return append(list, signal, [&] {
      return fill(list->context->memory, static_cast<char *>(start), pattern, length, bytes);
    });
  };
  table->pfnAppendWriteGlobalTimestamp = [](auto list, uint64_t *ticks, auto signal, auto, auto) {
    return append(list, signal, [&]() -> std::function<void()> {
      if (breaks(!list->context->memory.find(ticks), "a time goes to the context's memory"))
        return nullptr;
      return [ticks] { *ticks = read_clock(); };
    });
  };
  table->pfnAppendBarrier = [](auto list, auto signal, uint32_t waits, auto) {
    return waits == 0 ? append(list, signal, [] { return [] {}; }, true) : refused;
  };
  table->pfnAppendWaitOnEvents = [](auto list, uint32_t count, ze_event_handle_t *events) {
    return append(list, nullptr, [&, event = events[0]]() -> std::function<void()> {
      if (breaks(count != 1 || !event->work || event->context != list->context,
                 "an awaited event will be signalled, in this context"))
        return nullptr;
      ++event->waiting_commands;
      return [event] { event->work->run_until(event->count), --event->waiting_commands; };
    });
  };
  return success;
}

TANDEM_TABLE(EventPool, event_pool) {
  table->pfnCreate = [](auto context, auto *description, auto, auto, auto *made) {
    return *made = new _ze_event_pool_handle_t{context, *description}, success;
  };
  return success;
}

TANDEM_TABLE(Event, event) {
  table->pfnCreate = [](ze_event_pool_handle_t pool, const ze_event_desc_t *description,
                        auto *made) {
    if (breaks(description->index >= pool->description.count ||
                   !pool->taken.insert(description->index).second,
               "an event has a place of its own in its pool") ||
        breaks((pool->description.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) == 0 ||
                   (description->signal & ZE_EVENT_SCOPE_FLAG_HOST) == 0,
               "the host sees an event, and the writes before it"))
      return refused;
    return *made = new _ze_event_handle_t{pool->context}, success;
  };
  // Each query gets one step further.
  table->pfnQueryStatus = [](ze_event_handle_t event) {
    const std::lock_guard lock(the_mutex);
    if (event->is_signalled())
      return success;
    if (event->work)
      event->work->run_until(event->work->ended + 1);
    return ZE_RESULT_NOT_READY;
  };
  // Only this call prints, and only for the event of the launch itself.
  table->pfnHostSynchronize = [](ze_event_handle_t event, uint64_t time_limit) {
    const std::lock_guard lock(the_mutex);
    if (breaks(!event->work, "an awaited event will be signalled"))
      return refused;
    if (time_limit == 0 && !event->is_signalled())
      return ZE_RESULT_NOT_READY;
    event->work->run_until(event->count);
    if (std::exchange(event->has_output, false))
      std::puts("a kernel's output");
    return success;
  };
  table->pfnHostReset = [](ze_event_handle_t event) {
    const std::lock_guard lock(the_mutex);
    if (breaks((event->work && !event->is_signalled()) || event->waiting_commands != 0,
               "an event is not reset while the device needs it"))
      return refused;
    return event->work = nullptr, success;
  };
  return success;
}
