// Record a run of commands once, then submit it as one.
#pragma once

#include <sycl/queue.hpp>

namespace sycl::ext::tandem {

/// Recorded commands, with the arguments that they had. Copies share them. The memory that they
/// name must still be there at each replay; the graph itself may go while a replay runs.
class graph : public sycl::detail::compared_by_handle<graph> {
public:
  /// Holds no recording.
  graph() = default;
  explicit operator bool() const noexcept { return handle() != nullptr; }

private:
  friend struct sycl::detail::internals;
  explicit graph(tandem_graph *native) : m_graph(native) {}
  tandem_graph *handle() const { return m_graph.get(); }

  sycl::detail::graph_handle m_graph;
};

namespace detail {

/// Makes a queue record from `begin` to `end`. A recording that was never ended is dropped.
class recorder {
public:
  recorder() = default;
  recorder(const recorder &) = delete;
  recorder &operator=(const recorder &) = delete;
  ~recorder() {
    if (tandem_graph *dropped = nullptr;
        native_queue() && tandem_graph_end(native_queue(), &dropped) == TANDEM_SUCCESS)
      tandem_graph_release(dropped);
  }

  /// Null while it does not record.
  tandem_queue *native_queue() const { return m_queue.get(); }

  void begin(queue &recorded) {
    tandem_queue *native = sycl::detail::internals::handle(recorded);
    sycl::detail::check(tandem_graph_begin(native));
    m_queue = sycl::detail::queue_handle::share(native);
  }

  graph end() {
    tandem_graph *result = nullptr;
    sycl::detail::check(tandem_graph_end(std::exchange(m_queue, {}).get(), &result));
    return sycl::detail::internals::make<graph>(result);
  }

private:
  sycl::detail::queue_handle m_queue;
};

} // namespace detail

/// Calls `submit_commands`, with the queue if it takes one, and records the kernels, copies and
/// fills that reach the queue meanwhile instead of running them. The queue is in-order, and the
/// commands use no buffers. If the function throws, nothing is kept and the queue works as before.
template <class Function> graph record(queue &recorded, Function &&submit_commands) {
  detail::recorder recorder;
  recorder.begin(recorded);
  if constexpr (std::is_invocable_v<Function &>)
    submit_commands();
  else
    submit_commands(recorded);
  return recorder.end();
}

/// Submits the recording to a queue of the device that it was recorded on.
inline event replay(queue &runner, const graph &recording) {
  using sycl::detail::internals;
  if (!recording)
    sycl::detail::fail(errc::invalid, "the graph holds no recording; make one with record()");
  tandem_command command{};
  command.size = sizeof command;
  command.kind = TANDEM_COMMAND_GRAPH;
  command.operation = internals::handle(recording);
  tandem_event *submitted = nullptr;
  sycl::detail::check(tandem_queue_submit(internals::handle(runner), &command, &submitted));
  return internals::make<event>(sycl::detail::event_handle(submitted));
}

} // namespace sycl::ext::tandem
