// All that the backend asks of SYCL, so that no other host file has to parse its headers.
#pragma once

#include "host/settings.hpp"
#include "plan/plan.hpp"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tandem::ggml {

struct out_of_memory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct device_identity {
  std::string description;
  std::string bus_id; ///< Empty if it is on no bus.
  uint64_t memory_bytes = 0;
  bool is_integrated = false;
  std::string kernels;           ///< As TANDEM_GGML_KERNELS names them.
  bool has_native_tiles = false; ///< The portable kernels are to use its matrix units.
  bool offloads = false;         ///< It takes ops whose weights are in host memory.
};

/// A plan's launches, ready to be submitted as one.
struct recording;

/// A place in a queue. Null is a place that has been passed.
using marker = std::shared_ptr<const struct queue_place>;

/// Needs no lock on the marker's queue.
void wait_for(const marker &place);

/// A device and its one in-order queue, which is opened at first use. Everything happens in the
/// order of the calls. Not thread-safe. Failures throw.
class device_queue {
public:
  /// The GPUs, or all visible devices if the user has named them.
  static std::vector<std::unique_ptr<device_queue>> open_all(const settings &chosen);

  struct state;
  explicit device_queue(std::unique_ptr<state> opened);
  device_queue(const device_queue &) = delete;
  device_queue &operator=(const device_queue &) = delete;
  ~device_queue();

  const device_identity &identity() const;
  uint64_t free_bytes() const;
  /// The most that one allocation may have, or UINT64_MAX if only the memory limits it.
  uint64_t allocation_limit() const;
  /// With no scratch memory.
  plan_limits limits();

  /// Both have `memory_alignment`, and throw `out_of_memory`.
  uint8_t *allocate(uint64_t bytes);
  uint8_t *allocate_pinned(uint64_t bytes);
  /// Waits for the memory's users first.
  void release(uint8_t *memory);

  /// Takes a copy of a small write, to be applied with others before the next command. Returns
  /// false, having done nothing, if it is too large for that.
  bool stage_write(uint8_t *to, const void *from, uint64_t bytes);
  void copy(void *to, const void *from, uint64_t bytes);
  /// As `copy`, from the host. It may start only with the next command or wait.
  void upload(uint8_t *to, const void *from, uint64_t bytes);
  void fill(uint8_t *to, uint8_t value, uint64_t bytes);

  /// The place after all that has been submitted.
  marker mark();
  /// Later commands come after a place in any queue. The caller does not wait.
  void follow(const marker &place);

  /// Has the driver compile the steps' kernels, except through Vulkan, and runs none. Threads
  /// share out the lists.
  void compile(std::span<const std::vector<step>> lists);
  void run(const plan &steps);
  /// Waits for each step, and returns the seconds that each took from its submission.
  std::vector<double> run_timed(const plan &steps);
  std::shared_ptr<const recording> run_and_record(const plan &steps);
  void replay(const recording &recorded);

  /// Declines if f16 cannot hold the weights.
  bool pack(const tuned::weight_matrix &matrix);
  void unpack(const tuned::weight_matrix &matrix);
  /// Waits.
  void read_unpacked(const tuned::weight_matrix &matrix, uint64_t offset, void *to, uint64_t bytes);

  /// Costs nothing if nothing has been submitted since the last time. Staged writes stay staged.
  void wait();

private:
  std::unique_ptr<state> m_state;
};

} // namespace tandem::ggml
