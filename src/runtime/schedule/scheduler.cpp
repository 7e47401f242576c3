#include "runtime/schedule/scheduler.hpp"

#include "base/once.hpp"
#include "runtime/process/fork_guard.hpp"

#include <set>

namespace tandem {
namespace {

const tandem_kernel *kernel_of(const held_command &held) {
  const auto *launch = held.work ? std::get_if<driver::launch>(&held.work->get()) : nullptr;
  return launch ? launch->kernel : nullptr;
}

} // namespace

std::vector<shared_event> scheduler::add(const shared_event &command,
                                         std::span<const tandem_access> accesses,
                                         tandem_device *place) {
  std::vector<shared_event> ready;
  // A buffer's last reference to an event must not go under the lock: its queue could go with it.
  std::vector<shared_event> dropped;
  const std::lock_guard lock(m_mutex);
  for (const auto &[buffer, mode] : accesses) {
    buffer->drop_ended_readers(dropped);
    if ((mode & TANDEM_ACCESS_DISCARD) == 0)
      add_transfers(*buffer, place, ready);
    buffer->note_use(place, mode, command, command->held->predecessors);
  }
  if (command->queue)
    enter_queue(*command);
  link(command, ready);
  return ready;
}

void scheduler::add_transfers(tandem_buffer &buffer, tandem_device *place,
                              std::vector<shared_event> &ready) {
  while (const std::optional<tandem_buffer::transfer> planned = buffer.next_transfer(place)) {
    const shared_event command = shared_event::make(planned->device->transfer_queue);
    command->held = std::make_unique<held_command>();
    command->held->kind = planned->to_host ? role::download : role::upload;
    command->held->work.emplace(planned->copy);
    command->held->payload = keep_buffers({{{&buffer, TANDEM_ACCESS_READ}}});
    if (planned->after)
      command->held->predecessors.push_back(planned->after);
    buffer.note_transfer(*planned, command);
    link(command, ready);
  }
}

// Commands that are already resolved need no edge: a device command follows them in the stream,
// and a host task waits for the stream.
void scheduler::enter_queue(tandem_event &command) {
  queue_order &order = command.queue->order;
  held_command &held = *command.held;
  if (command.queue->is_in_order()) {
    if (!order.unresolved.empty())
      held.predecessors.emplace_back(order.unresolved.rbegin()->second);
  } else if (held.kind == role::barrier) {
    // The barrier before this one stands for all that came before it.
    for (auto earlier =
             order.unresolved.lower_bound(order.barrier ? order.barrier->held->ticket : 0);
         earlier != order.unresolved.end(); ++earlier)
      held.predecessors.emplace_back(earlier->second);
    order.barrier = &command;
  } else if (order.barrier) {
    held.predecessors.emplace_back(order.barrier);
  }
  held.ticket = ++m_tickets;
  order.unresolved.emplace(held.ticket, &command);
  order.unresolved_count = order.unresolved.size();
  order.gated = command.queue->is_in_order() || order.barrier;
}

void scheduler::leave_queue(tandem_event &command) {
  queue_order &order = command.queue->order;
  if (command.held->kind == role::barrier)
    order.barrier_sequence = command.sequence;
  if (order.barrier == &command)
    order.barrier = nullptr;
  order.unresolved.erase(command.held->ticket);
  order.gated = command.queue->is_in_order() ? !order.unresolved.empty() : order.barrier != nullptr;
  order.unresolved_count = order.unresolved.size();
}

void scheduler::link(const shared_event &command, std::vector<shared_event> &ready) {
  held_command &held = *command->held;
  for (const shared_event &earlier : held.predecessors) {
    if (!earlier->resolved) {
      earlier->held->successors.push_back(command);
      ++held.unresolved;
    }
  }
  if (const tandem_kernel *kernel = kernel_of(held))
    ++m_held_launches[kernel];
  if (held.unresolved == 0 && held.kind != role::hold)
    ready.push_back(command);
}

std::vector<shared_event> scheduler::resolve(tandem_event &command,
                                             std::unique_ptr<held_command> &held) {
  std::vector<shared_event> ready;
  std::unique_lock lock(m_mutex);
  command.resolved = true;
  if (command.held->ticket != 0)
    leave_queue(command);
  held = std::move(command.held);
  if (const tandem_kernel *kernel = kernel_of(*held); kernel && --m_held_launches[kernel] == 0)
    m_held_launches.erase(kernel);
  for (const shared_event &later : held->successors)
    if (--later->held->unresolved == 0 && later->held->kind != role::hold)
      ready.push_back(later);
  lock.unlock();
  m_changed.notify_all();
  return ready;
}

std::vector<shared_event> scheduler::uses_of(const tandem_buffer &buffer) {
  const std::lock_guard lock(m_mutex);
  return buffer.uses();
}

std::vector<shared_event> scheduler::predecessors_of(const tandem_event &command) {
  const std::lock_guard lock(m_mutex);
  std::vector<shared_event> commands;
  if (command.resolved)
    return commands;
  std::set<const tandem_event *> seen;
  for (const shared_event &earlier : command.held->predecessors) {
    const tandem_queue *owner = earlier->queue.get();
    if (owner && owner != owner->info.device->transfer_queue && seen.insert(earlier.get()).second)
      commands.push_back(earlier);
  }
  return commands;
}

template <class Condition> void scheduler::wait_until(const Condition &holds) {
  refuse_forked_child();
  std::unique_lock lock(m_mutex);
  m_changed.wait(lock, holds);
}

void scheduler::wait_until_ready(const tandem_event &command) {
  wait_until([&] { return command.held->unresolved == 0; });
}

void scheduler::wait_until_resolved(const tandem_event &command) {
  wait_until([&] { return command.resolved.load(); });
}

void scheduler::wait_until_resolved(const queue_order &order) {
  wait_until([&, latest = m_tickets.load()] {
    return order.unresolved.empty() || order.unresolved.begin()->first > latest;
  });
}

void scheduler::wait_until_issued(const tandem_kernel &kernel) {
  wait_until([&] { return !m_held_launches.contains(&kernel); });
}

scheduler &the_scheduler() {
  return made_once([] { return new scheduler; });
}

} // namespace tandem
