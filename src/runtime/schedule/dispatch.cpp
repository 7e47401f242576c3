#include "runtime/schedule/dispatch.hpp"

#include "runtime/operation/native_object.hpp"
#include "runtime/process/workers.hpp"
#include "runtime/schedule/issue.hpp"

#include <algorithm>

namespace tandem {
namespace {

void dispatch(std::vector<shared_event> ready);

bool is_transfer(const held_command &held) {
  return held.kind == role::upload || held.kind == role::download;
}

// Each buffer once, with the modes of all its appearances.
std::vector<tandem_access> merge(std::span<const tandem_access> accesses) {
  constexpr uint32_t discard = TANDEM_ACCESS_DISCARD;
  std::vector<tandem_access> merged;
  for (tandem_access access : accesses) {
    if ((access.mode & TANDEM_ACCESS_WRITE) == 0)
      access.mode &= ~discard;
    const auto earlier = std::ranges::find(merged, access.buffer, &tandem_access::buffer);
    if (earlier == merged.end())
      merged.push_back(access);
    else
      earlier->mode = ((earlier->mode | access.mode) & ~discard) | (earlier->mode & access.mode);
  }
  return merged;
}

bool needs_worker(const tandem_event &command) {
  const held_command &held = *command.held;
  return held.kind == role::host_task || held.kind == role::download ||
         !std::ranges::all_of(held.predecessors, [&](const shared_event &earlier) {
           return can_follow(*command.queue, *earlier);
         });
}

std::vector<shared_event> issue(tandem_event &command) {
  tandem_queue &queue = *command.queue;
  held_command &held = *command.held;
  keepsake kept;
  try {
    for (const shared_event &earlier : held.predecessors) {
      command.inherit_trouble(*earlier);
      if (!can_follow(queue, *earlier))
        earlier->wait_until_ended();
    }
    const driver::operation *work = held.work ? &held.work->get() : nullptr;
    const stream_set::place place = place_command(queue, work, held.predecessors);
    std::vector<shared_marker> markers;
    for (const shared_event &earlier : held.predecessors)
      if (can_follow(queue, *earlier))
        collect_markers(place.line, *earlier, markers);
    kept = std::move(held.payload); // so that the timeline holds the last reference
    timeline::turn turn(place.line);
    put_in_stream(queue, turn, markers, work, held.graph.get(), &command);
    turn.keep(std::move(kept));
  } catch (...) {
    if (is_transfer(held))
      command.transfer_failure = std::current_exception();
    else
      queue.report(current_failure());
    // Its successors still follow the earlier commands of its queue.
    guarded([&] { queue.streams.for_join(); });
    command.line = queue.line.get();
    command.sequence = queue.line->last();
  }
  std::unique_ptr<held_command> finished;
  return the_scheduler().resolve(command, finished);
}

void run_task(tandem_event &command) {
  tandem_queue &queue = *command.queue;
  const held_command &held = *command.held;
  for (const shared_event &earlier : held.predecessors) {
    command.inherit_trouble(*earlier);
    earlier->wait_until_ended();
  }
  queue.line->number_foreign_work();
  queue.line->wait(queue.is_in_order() ? queue.line->last() : queue.order.barrier_sequence.load());
  command.running = true;
  const uint64_t start = now();
  const tandem_payload thrown = held.task(held.task_data);
  if (command.times) {
    command.times->host_start = start;
    command.times->host_end = now();
  }
  if (thrown.data)
    queue.report({TANDEM_ERROR_RUNTIME, "a host task threw"}, thrown);
  if (queue.line->number_foreign_work())
    queue.line->wait(queue.line->last());
}

void finish_task(tandem_event &command) {
  try {
    run_task(command);
  } catch (const std::exception &) {
    command.queue->report(current_failure());
  }
  release_task_views();
  // The payload goes last, as its destructor may wait for this task and for later commands.
  const timeline::release_scope releasing(*command.queue->line);
  std::unique_ptr<held_command> finished;
  dispatch(the_scheduler().resolve(command, finished));
}

void dispatch(std::vector<shared_event> ready) {
  for (size_t next = 0; next < ready.size(); ++next) {
    const shared_event command = std::move(ready[next]);
    if (command->held->kind == role::host_task)
      run_on_worker([command] { finish_task(*command); });
    else if (needs_worker(*command))
      run_on_worker([command] { dispatch(issue(*command)); });
    else
      std::ranges::move(issue(*command), std::back_inserter(ready));
  }
}

} // namespace

tandem_queue &transfer_queue_of(tandem_device &device) {
  const std::lock_guard lock(device.transfer_queue_mutex);
  if (!device.transfer_queue)
    device.transfer_queue = new tandem_queue(nullptr, timeline::make(device), 0, nullptr, nullptr);
  return *device.transfer_queue;
}

void schedule(const shared_event &command, std::span<const tandem_access> accesses,
              tandem_device *place) {
  const std::vector<tandem_access> merged = merge(accesses);
  for (const tandem_access &access : merged)
    access.buffer->reserve(place);
  if (!merged.empty())
    command->held->payload = keep_buffers(merged, std::move(command->held->payload));
  if (!merged.empty() && place && !place->is_host())
    transfer_queue_of(*place);
  dispatch(the_scheduler().add(command, merged, place));
}

shared_event open_buffer(tandem_access access) {
  shared_event hold = shared_event::make(nullptr);
  hold->held = std::make_unique<held_command>();
  hold->held->kind = role::hold;
  schedule(hold, {&access, 1}, nullptr);
  the_scheduler().wait_until_ready(*hold);
  try {
    for (const shared_event &earlier : hold->held->predecessors)
      earlier->wait_until_ended();
  } catch (...) {
    close_buffer(*hold);
    throw;
  }
  return hold;
}

void close_buffer(tandem_event &hold) {
  std::unique_ptr<held_command> finished;
  dispatch(the_scheduler().resolve(hold, finished));
}

} // namespace tandem
