#include "driver/cuda/stream.hpp"

#include "driver/cuda/marker.hpp"
#include "driver/cuda/program.hpp"
#include "driver/cuda/transfer.hpp"
#include "driver/group_shape.hpp"

#include <algorithm>
#include <utility>

namespace tandem::driver::cuda {
namespace {

// From CUDA 12.3 on, capture turns an early start into a programmatic edge.
constexpr int first_version_with_programmatic_edges = 12030;

struct graph final : driver::graph {
  explicit graph(context &card) : card(card) {}
  ~graph() override {
    if (executable)
      card.reenter().executable_destroy(executable);
  }

  context &card;
  executable_handle executable = nullptr;
  mutable std::mutex launching; // CUDA's graph objects are not thread-safe
};

const program &program_of(const launch &work) { return *static_cast<const program *>(work.code); }

} // namespace

stream::stream(context &card) : m_context(card) {
  const api &calls = card.enter();
  calls.check(calls.stream_create(&m_stream, stream_non_blocking), "making a stream");
}

stream::~stream() {
  if (m_is_own)
    m_context.reenter().stream_destroy(m_stream);
}

void stream::enqueue(const operation &work) {
  m_context.reenter();
  if (const auto *kernel = std::get_if<launch>(&work)) {
    enqueue_launch(*kernel);
    return;
  }
  m_after_kernel = false;
  if (const auto *copy = std::get_if<tandem_copy>(&work))
    enqueue_copy(m_context, m_stream, *copy);
  else if (const auto *fill = std::get_if<tandem_fill>(&work))
    enqueue_fill(m_context, m_stream, *fill);
  else
    enqueue_prefetch(m_context, m_stream, std::get<tandem_prefetch>(work));
}

void stream::enqueue_launch(const launch &work) {
  cut_launch(work, m_context.limits().grid, UINT64_MAX,
             [&](tandem_frame &frame, const auto &groups) { launch_part(work, frame, groups); });
}

void stream::launch_part(const launch &work, tandem_frame &frame,
                         const std::array<uint32_t, 3> &groups) {
  const api &calls = m_context.calls();
  const auto [x, y, z] = work.local_size;
  const auto shared_bytes =
      static_cast<unsigned>(program_of(work).occupied_bytes(work.local_bytes));
  function_handle function = program_of(work).prepare(work.local_bytes);
  char no_object = 0;
  std::array<void *, 2> parameters{
      work.kernel->object_bytes == 0 ? &no_object : const_cast<void *>(work.object), &frame};

  result outcome = success;
  // A later kernel waits only for the last part, so that one must follow the others' ends.
  const bool is_first = std::to_array(frame.group_offset) == extent{};
  if (std::exchange(m_after_kernel, true) && is_first && m_allows_early_starts &&
      program_of(work).starts_early()) {
    launch_attribute early{programmatic_stream_serialization, {1}};
    const launch_configuration configuration{
        {groups[0], groups[1], groups[2]}, {x, y, z}, shared_bytes, m_stream, &early, 1};
    outcome = calls.launch_configured(&configuration, function, parameters.data(), nullptr);
  } else {
    outcome = calls.launch(function, groups[0], groups[1], groups[2], x, y, z, shared_bytes,
                           m_stream, parameters.data(), nullptr);
  }
  if (outcome != success && outcome != deinitialized) [[unlikely]]
    calls.fail(outcome, text("launching kernel ", work.kernel->name));
}

void stream::replay(const driver::graph &recorded) {
  const api &calls = m_context.reenter();
  const auto &native = static_cast<const graph &>(recorded);
  m_after_kernel = false;
  const std::lock_guard lock(native.launching);
  calls.check(calls.graph_launch(native.executable, m_stream), "replaying a graph");
}

std::shared_ptr<driver::marker> stream::record(bool timed) {
  const api &calls = m_context.reenter();
  auto point = std::make_shared<marker>(m_context, timed);
  m_after_kernel = false;
  calls.check(calls.event_record(point->handle(), m_stream), "running a queue's commands");
  return point;
}

void stream::wait_for(const driver::marker &point) {
  const api &calls = m_context.reenter();
  m_after_kernel = false;
  calls.check(calls.stream_wait(m_stream, static_cast<const marker &>(point).handle(), 0),
              "ordering two queues");
}

void stream::drain() {
  const api &calls = m_context.reenter();
  calls.check(calls.stream_synchronize(m_stream), "running a queue's commands");
}

// In relaxed mode a capture forbids nothing to this thread or to others.
graph_handle stream::capture(std::span<const operation> operations) {
  const api &calls = m_context.calls();
  graph_handle captured = nullptr;
  m_allows_early_starts =
      m_context.limits().driver_version >= first_version_with_programmatic_edges;
  calls.check(calls.capture_begin(m_stream, capture_relaxed), "recording a graph");
  try {
    for (const operation &work : operations)
      enqueue(work);
  } catch (...) {
    if (calls.capture_end(m_stream, &captured) == success)
      calls.graph_destroy(captured);
    throw;
  }
  calls.check(calls.capture_end(m_stream, &captured), "recording a graph");
  return captured;
}

std::unique_ptr<driver::graph> stream::build_graph(context &card,
                                                   std::span<const operation> operations) {
  const api &calls = card.enter();
  for (const operation &work : operations) {
    if (!can_capture(card, work))
      return nullptr;
    if (const auto *kernel = std::get_if<launch>(&work))
      program_of(*kernel).prepare(kernel->local_bytes);
  }
  auto built = std::make_unique<graph>(card);
  stream own(card);
  graph_handle captured = own.capture(operations);
  const result outcome = calls.graph_instantiate(&built->executable, captured, 0);
  calls.graph_destroy(captured);
  calls.check(outcome, "building a graph");
  calls.check(calls.graph_upload(built->executable, own.m_stream), "uploading a graph");
  own.drain();
  return built;
}

} // namespace tandem::driver::cuda
