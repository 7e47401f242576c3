#include "host/device_queue.hpp"

#include "base/arithmetic.hpp"
#include "base/threads.hpp"
#include "base/together.hpp"
#include "host/host_library.hpp"
#include "host/uploader.hpp"
#include "plan/step_length.hpp"
#include "tile/matrix_units.hpp"

#include <sycl/ext/tandem/device_info.hpp>
#include <sycl/ext/tandem/graph.hpp>
#include <sycl/ext/tandem/launch_parts.hpp>
#include <sycl/sycl.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <optional>
#include <utility>

namespace tandem::ggml {
namespace {

namespace extension = sycl::ext::tandem;

// Room for a token's inputs with a long context; a prompt's are better sent by a copy engine.
constexpr uint64_t largest_staged_write = uint64_t{256} << 10;
constexpr uint64_t staging_bytes = uint64_t{2} << 20;

void rethrow_first(const sycl::exception_list &errors) {
  if (errors.size() != 0)
    std::rethrow_exception(*errors.begin());
}

std::string in_mebibytes(uint64_t bytes) { return std::to_string(bytes >> 20) + " MiB"; }

kernel_set best_kernels(const sycl::device &device, const settings &chosen) {
  if (device.get_info<extension::info::device::has_matrix_units>() &&
      chosen.uses_matrix_units.value_or(true))
    return kernel_set::tuned;
  if (!device.is_gpu())
    return kernel_set::general;
  const bool is_imitation = device.get_backend() == sycl::backend::ext_tandem_cpu;
  return !is_imitation && tuned::runs_row_kernels(device) ? kernel_set::fused
                                                          : kernel_set::portable;
}

/// Of the matrix units that the portable kernels are to use, or zero.
uint32_t matrix_lanes_of(const sycl::device &device, kernel_set kernels, const settings &chosen) {
  constexpr uint32_t imitated_lanes = 32;
  const bool is_cpu = device.get_backend() == sycl::backend::ext_tandem_cpu;
  if (kernels == kernel_set::general || kernels == kernel_set::tuned ||
      !chosen.uses_matrix_units.value_or(!is_cpu))
    return 0;
  const uint32_t lanes =
      is_cpu ? imitated_lanes : device.get_info<extension::info::device::matrix_lanes>();
  return tuned::has_product_code(device, lanes) ? lanes : 0;
}

} // namespace

struct recording {
  extension::graph launches;
};

struct queue_place {
  sycl::event passed;
};

void wait_for(const marker &place) {
  if (place)
    sycl::event(place->passed).wait_and_throw();
}

namespace {

/// An in-order queue that takes steps.
struct step_queue {
  sycl::queue queue;
  bool is_serial;
  bool has_tensor_cores;
  uint32_t compute_units;
  std::optional<tuned::stream> tuned_stream;

  step_queue(const sycl::device &device, kernel_set kernels, bool is_serial)
      : queue(device, rethrow_first, sycl::property::queue::in_order()), is_serial(is_serial),
        has_tensor_cores(kernels == kernel_set::tuned),
        compute_units(device.get_info<sycl::info::device::max_compute_units>()) {}

  void submit(const step &next) {
    const extension::launch_parts parts(
        queue, launch_parts_for(next.multiply_adds, compute_units, has_tensor_cores));
    const launcher on{queue, is_serial, tuned_stream ? &tuned_stream->facts() : nullptr};
    std::visit(
        [&](const auto &work) {
          if constexpr (requires { enqueue(on, work); })
            enqueue(on, work);
          else
            enqueue(tuned_stream.value(), work, next.scratch);
        },
        next.work);
  }

  void submit(std::span<const step> steps) {
    for (const step &each : steps)
      submit(each);
  }
};

} // namespace

struct device_queue::state {
  sycl::device device;
  device_identity identity;
  kernel_set kernels;
  uint32_t matrix_lanes;
  std::optional<bool> uses_int8;
  bool is_serial;

  // A program that only lists devices should not pay for a context on each.
  std::unique_ptr<step_queue> runner = nullptr;
  std::unique_ptr<step_queue> recorder = nullptr; ///< It runs nothing.
  bool is_busy = false;

  uint8_t *staging = nullptr;
  uint64_t staging_used = 0;
  small_writes staged = {};
  std::optional<uploader> uploads = {};

  sycl::queue &queue() {
    if (!runner) {
      recorder = std::make_unique<step_queue>(device, kernels, is_serial);
      runner = std::make_unique<step_queue>(device, kernels, is_serial);
    }
    return runner->queue;
  }

  /// The queue, for a command that must come after the uploads and the staged writes.
  sycl::queue &next_command() {
    is_busy = true;
    if (uploads)
      uploads->send();
    if (staged.count != 0)
      enqueue(launcher{queue(), is_serial}, std::exchange(staged, {}));
    return queue();
  }

  uint32_t trusted_matrix_lanes() const {
    if (matrix_lanes == 0)
      return 0;
    try {
      sycl::queue own(device, rethrow_first);
      tuned::try_matrix_units(own, matrix_lanes);
      return matrix_lanes;
    } catch (const std::exception &problem) {
      log(abi::log_level::warning,
          ("the matrix units of " + identity.description + " are left out: " + problem.what())
              .c_str());
      return 0;
    }
  }

  bool can_join_staged(const byte_range &bytes) const {
    const auto overlaps = [&](const small_writes::piece &piece) {
      return byte_range::at(piece.destination, piece.bytes).overlaps(bytes);
    };
    return staged.count < small_writes::capacity &&
           std::none_of(staged.pieces.begin(), staged.pieces.begin() + staged.count, overlaps);
  }
};

std::vector<std::unique_ptr<device_queue>> device_queue::open_all(const settings &chosen) {
  std::vector<std::unique_ptr<device_queue>> queues;
  for (const sycl::device &device : sycl::device::get_devices()) {
    if (!device.is_gpu() && !chosen.names_devices)
      continue;
    const kernel_set kernels = chosen.kernels.value_or(best_kernels(device, chosen));
    const uint32_t matrix_lanes = matrix_lanes_of(device, kernels, chosen);
    queues.push_back(std::make_unique<device_queue>(std::make_unique<state>(state{
        .device = device,
        .identity = {device.get_info<sycl::info::device::name>(),
                     device.get_info<extension::info::device::bus_id>(),
                     device.get_info<sycl::info::device::global_mem_size>(),
                     device.is_gpu() && device.get_info<extension::info::device::is_integrated>(),
                     name_of(kernels), matrix_lanes != 0,
                     chosen.offloads.value_or(kernels != kernel_set::general && device.is_gpu())},
        .kernels = kernels,
        .matrix_lanes = matrix_lanes,
        .uses_int8 = chosen.uses_int8,
        .is_serial = !chosen.kernels && device.get_backend() == sycl::backend::ext_tandem_cpu})));
  }
  return queues;
}

device_queue::device_queue(std::unique_ptr<state> opened) : m_state(std::move(opened)) {}
device_queue::~device_queue() = default;

const device_identity &device_queue::identity() const { return m_state->identity; }

uint64_t device_queue::free_bytes() const {
  return m_state->device.get_info<extension::info::device::free_memory>();
}

uint64_t device_queue::allocation_limit() const {
  const uint64_t most = m_state->device.get_info<sycl::info::device::max_mem_alloc_size>();
  return most < identity().memory_bytes ? most / memory_alignment * memory_alignment : UINT64_MAX;
}

plan_limits device_queue::limits() {
  state &self = *m_state;
  if (self.kernels == kernel_set::general)
    return {};
  self.queue();
  if (!self.runner->tuned_stream) {
    tuned::device_facts facts = tuned::facts_of(self.device);
    if (self.kernels == kernel_set::tuned)
      facts.local_memory_bytes =
          std::min(facts.local_memory_bytes, tuned::most_local_bytes(self.device));
    // Cards with so little local memory multiply int8 two to four times as fast as f16.
    facts.prefers_int8 =
        self.uses_int8.value_or(facts.local_memory_bytes < tuned::ampere_local_bytes);
    // The CPU device stands in for Vulkan in tests.
    facts.specializes = self.device.get_backend() == sycl::backend::ext_tandem_vulkan ||
                        self.device.get_backend() == sycl::backend::ext_tandem_cpu;
    facts.matrix_lanes = self.trusted_matrix_lanes();
    for (step_queue *each : {self.recorder.get(), self.runner.get()})
      each->tuned_stream.emplace(each->queue, facts);
  }
  return {self.kernels, self.runner->tuned_stream.value().facts()};
}

uint8_t *device_queue::allocate(uint64_t bytes) {
  if (bytes > allocation_limit())
    throw out_of_memory(
        "cannot allocate " + in_mebibytes(bytes) + " on " + identity().description +
        ", whose driver allows " + in_mebibytes(allocation_limit()) +
        " in one piece; use a smaller context or batch, or keep the tensor on the CPU");
  if (void *memory = sycl::aligned_alloc_device(memory_alignment, std::max<uint64_t>(bytes, 1),
                                                m_state->queue()))
    return static_cast<uint8_t *>(memory);
  throw out_of_memory("cannot allocate " + in_mebibytes(bytes) + " on " + identity().description +
                      ", which has " + in_mebibytes(free_bytes()) + " free of " +
                      in_mebibytes(identity().memory_bytes) +
                      "; offload fewer layers, or use a smaller context, batch or image");
}

uint8_t *device_queue::allocate_pinned(uint64_t bytes) {
  if (void *memory = sycl::aligned_alloc_host(memory_alignment, std::max<uint64_t>(bytes, 1),
                                              m_state->queue()))
    return static_cast<uint8_t *>(memory);
  throw out_of_memory("cannot pin " + in_mebibytes(bytes) + " of host memory for " +
                      identity().description);
}

void device_queue::release(uint8_t *memory) {
  m_state->next_command();
  wait();
  sycl::free(memory, m_state->queue());
}

bool device_queue::stage_write(uint8_t *to, const void *from, uint64_t bytes) {
  if (bytes > largest_staged_write)
    return false;
  state &self = *m_state;
  if (!self.staging)
    self.staging = allocate_pinned(staging_bytes);

  const uint64_t padded = round_up(bytes, small_writes::source_alignment);
  const bool is_full = self.staging_used + padded > staging_bytes;
  if (is_full || !self.can_join_staged(byte_range::at(to, bytes)))
    self.next_command();
  if (is_full)
    wait();

  uint8_t *place = self.staging + self.staging_used;
  std::memcpy(place, from, bytes);
  self.staging_used += padded;
  self.staged.pieces[self.staged.count++] = {to, place, static_cast<int64_t>(bytes)};
  return true;
}

void device_queue::copy(void *to, const void *from, uint64_t bytes) {
  m_state->next_command().memcpy(to, from, bytes);
}

void device_queue::upload(uint8_t *to, const void *from, uint64_t bytes) {
  state &self = *m_state;
  const bool needs_pinning =
      bytes > largest_staged_write && !self.is_serial && !identity().is_integrated &&
      sycl::get_pointer_type(from, self.queue().get_context()) == sycl::usm::alloc::unknown;
  if (needs_pinning && !self.uploads)
    if (auto *const pinned = sycl::malloc_host<uint8_t>(uploader::wanted_bytes(), self.queue()))
      self.uploads.emplace(self.queue(), std::span(pinned, uploader::wanted_bytes()));
  if (!needs_pinning || !self.uploads) {
    copy(to, from, bytes);
    return;
  }
  if (self.staged.count != 0)
    self.next_command();
  self.is_busy = true;
  self.uploads->add(to, static_cast<const uint8_t *>(from), bytes);
}

void device_queue::fill(uint8_t *to, uint8_t value, uint64_t bytes) {
  m_state->next_command().memset(to, value, bytes);
}

marker device_queue::mark() {
  return std::make_shared<queue_place>(m_state->next_command().ext_oneapi_submit_barrier());
}

void device_queue::follow(const marker &place) {
  if (place)
    m_state->next_command().ext_oneapi_submit_barrier(place->passed);
}

void device_queue::compile(std::span<const std::vector<step>> lists) {
  constexpr size_t most_threads = 8;
  // There each shape is a kernel of its own, and most would never be used.
  if (m_state->device.get_backend() == sycl::backend::ext_tandem_vulkan)
    return;
  const tuned::device_facts facts = limits().device;
  std::atomic<size_t> taken = 0;
  run_together(std::min<size_t>({lists.size(), usable_processors(), most_threads}), [&](size_t) {
    step_queue own(m_state->device, m_state->kernels, m_state->is_serial);
    own.tuned_stream.emplace(own.queue, facts);
    for (size_t next = taken++; next < lists.size(); next = taken++)
      extension::record(own.queue, [&] { own.submit(lists[next]); });
  });
}

void device_queue::run(const plan &steps) {
  m_state->next_command();
  m_state->runner->submit(steps.steps);
}

std::vector<double> device_queue::run_timed(const plan &steps) {
  m_state->next_command().wait_and_throw();
  std::vector<double> seconds;
  for (const step &each : steps.steps) {
    const auto start = std::chrono::steady_clock::now();
    m_state->runner->submit(each);
    m_state->queue().wait_and_throw();
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return seconds;
}

std::shared_ptr<const recording> device_queue::run_and_record(const plan &steps) {
  // A longer plan runs step by step, while another thread records it.
  constexpr size_t most_steps_recorded_first = 64;
  m_state->next_command();
  step_queue &recorder = *m_state->recorder;
  std::shared_ptr<const recording> recorded;
  const auto record = [&] {
    recorded = std::make_shared<recording>(
        recording{extension::record(recorder.queue, [&] { recorder.submit(steps.steps); })});
  };
  if (steps.steps.size() <= most_steps_recorded_first) {
    record();
    replay(*recorded);
  } else {
    run_together(2, [&](size_t index) { index == 0 ? run(steps) : record(); });
  }
  return recorded;
}

void device_queue::replay(const recording &recorded) {
  extension::replay(m_state->next_command(), recorded.launches);
}

bool device_queue::pack(const tuned::weight_matrix &matrix) {
  if (!tuned::suits_f16(m_state->next_command(), matrix))
    return false;
  (matrix.taps == 1 ? tuned::pack_weights : tuned::pack_filters)(m_state->next_command(), matrix);
  return true;
}

void device_queue::read_unpacked(const tuned::weight_matrix &matrix, uint64_t offset, void *to,
                                 uint64_t bytes) {
  tuned::read_unpacked(m_state->next_command(), matrix, offset, to, bytes);
}

void device_queue::unpack(const tuned::weight_matrix &matrix) {
  (matrix.taps == 1 ? tuned::unpack_weights : tuned::unpack_filters)(m_state->next_command(),
                                                                     matrix);
}

void device_queue::wait() {
  if (!m_state->is_busy)
    return;
  if (m_state->uploads)
    m_state->uploads->send();
  m_state->queue().wait_and_throw();
  m_state->is_busy = false;
  if (m_state->staged.count == 0)
    m_state->staging_used = 0;
}

} // namespace tandem::ggml
