// The part of sycl_ext_oneapi_graph that records one in-order queue and replays it.
#pragma once

#include <sycl/ext/tandem/graph.hpp>

namespace sycl::ext::oneapi::experimental {

enum class graph_state { modifiable, executable };

/// These change nothing: a graph holds no buffers and no cycle, and each can be updated.
namespace property::graph {
struct no_cycle_check : sycl::detail::graph_hint {};
struct assume_buffer_outlives_graph : sycl::detail::graph_hint {};
struct updatable : sycl::detail::graph_hint {};
} // namespace property::graph

/// Holds one recording, which its copies share.
template <graph_state State = graph_state::modifiable> class command_graph {
public:
  command_graph(const context &, const device &, const property_list & = {}) {}
  explicit command_graph(const device &, const property_list & = {}) {}
  explicit command_graph(const queue &, const property_list & = {}) {}

  void begin_recording(queue &recorded, const property_list & = {}) {
    if (m_shared->recorder.native_queue() || m_shared->recording)
      sycl::detail::fail(errc::feature_not_supported,
                         "a command_graph takes one recording of one queue; make another graph");
    m_shared->recorder.begin(recorded);
  }

  void end_recording() {
    if (m_shared->recorder.native_queue())
      m_shared->recording = m_shared->recorder.end();
  }
  void end_recording(queue &recorded) {
    if (m_shared->recorder.native_queue() == sycl::detail::internals::handle(recorded))
      end_recording();
  }

  template <graph_state Result = graph_state::executable>
  command_graph<Result> finalize(const property_list & = {}) const {
    if (!m_shared->recording)
      sycl::detail::fail(errc::invalid,
                         "the graph holds no finished recording; call end_recording first");
    return sycl::detail::internals::make<command_graph<Result>>(m_shared->recording);
  }

private:
  struct shared {
    tandem::detail::recorder recorder;
    tandem::graph recording;
  };

  std::shared_ptr<shared> m_shared = std::make_shared<shared>();
};

template <> class command_graph<graph_state::executable> {
public:
  /// Later replays, also of its copies, run the other graph's recording.
  template <graph_state State> void update(const command_graph<State> &other) {
    *m_recording = *other.finalize().m_recording;
  }

private:
  friend struct sycl::detail::internals;
  friend class sycl::handler;
  explicit command_graph(tandem::graph recording)
      : m_recording(std::make_shared<tandem::graph>(std::move(recording))) {}

  std::shared_ptr<tandem::graph> m_recording;
};

} // namespace sycl::ext::oneapi::experimental
