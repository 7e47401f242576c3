// What a driver provides: memory, loaded kernels and in-order streams.
//
// The runtime has checked every argument, and passes no empty operation. Whatever it hands to a
// stream can run without more help from the host. Failures throw tandem::error.
#pragma once

#include "base/error.hpp"
#include "base/graphics_cards.hpp"
#include "driver/handle.hpp"

#include <tandem/abi/native.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace tandem::driver {

using extent = std::array<uint64_t, 3>;

/// Drivers' objects are used through pointers, never copied.
class object {
public:
  object() = default;
  object(const object &) = delete;
  object &operator=(const object &) = delete;
  virtual ~object() = default;
};

/// A kernel loaded on a device. Thread-safe.
class program : public object {
public:
  virtual uint64_t max_group_size() const = 0;
  /// What is left for a launch after the kernel's own local memory.
  virtual uint64_t max_local_bytes() const = 0;
  /// The group shape for a plain range.
  virtual extent range_group(const extent &global_size) const = 0;
  /// See tandem_kernel_native.
  virtual uintptr_t native_handle(tandem_native_kind) const { return 0; }
};

struct launch {
  const tandem_kernel *kernel;
  const program *code;
  const void *object;
  tandem_frame frame;
  std::array<uint32_t, 3> local_size;
  uint64_t local_bytes;
  uint64_t scratch_bytes;            // the runtime points frame.scratch at so many
  uint64_t part_groups = UINT64_MAX; // the most that a GPU gets in one launch of its own

  /// Each part but the last gives every unit the same number of groups.
  void cut(uint32_t parts, uint64_t units) {
    const auto [x, y, z] = frame.group_count;
    part_groups = std::max<uint64_t>(x * y * z / parts / units, 1) * units;
  }
};

/// Only for a device that has `foreign_objects`. What it points to lasts until it has ended.
struct foreign_launch {
  const char *name;
  uintptr_t kernel;
  std::span<const tandem_argument> arguments;
  uint32_t dimensions;
  extent global_size;
  extent local_size; // zeros leave it to the driver
};

using operation = std::variant<launch, tandem_copy, tandem_fill, tandem_prefetch, foreign_launch>;

inline tandem_copy plain_copy(void *destination, const void *source, uint64_t bytes) {
  return {sizeof(tandem_copy), destination, source, {bytes, 1, 1}, {bytes, bytes}, {bytes, bytes}};
}

/// The kernel object or the fill pattern: what must be copied to run the operation later.
inline std::span<const std::byte> borrowed_bytes(const operation &work) {
  if (const auto *kernel = std::get_if<launch>(&work))
    return {static_cast<const std::byte *>(kernel->object), kernel->kernel->object_bytes};
  if (const auto *fill = std::get_if<tandem_fill>(&work))
    return {static_cast<const std::byte *>(fill->pattern), fill->pattern_bytes};
  return {};
}

/// A point in a stream. Thread-safe, and it may outlive the stream.
class marker : public object {
public:
  /// Whether everything before it has ended. This and `wait` throw if any of that failed.
  virtual bool poll() = 0;
  virtual void wait() = 0;
  /// For a timed marker that has been reached: when, on the clock of tandem::now.
  virtual uint64_t timestamp() = 0;
  /// Like a difference of timestamps, but as exact as the device can tell.
  virtual uint64_t nanoseconds_since(marker &earlier) {
    const uint64_t start = earlier.timestamp();
    return std::max(timestamp(), start) - start;
  }
  virtual uintptr_t native_handle() const { return 0; }
};

/// Operations prepared to be replayed together. Replays of one graph never overlap.
class graph : public object {};

/// Runs operations one after another. Kernel objects and fill patterns are copied by the call.
/// One thread at a time adds to a stream, while any may drain it. It is destroyed only when idle.
class stream : public object {
public:
  virtual void enqueue(const operation &work) = 0;
  /// Takes what its device's `build_graph` returned.
  virtual void replay(const graph &) {}
  virtual std::shared_ptr<marker> record(bool timed) = 0;
  /// Holds later operations back until a marker of the same device is reached.
  virtual void wait_for(const marker &point) = 0;
  /// Waits for everything added before the call.
  virtual void drain() = 0;
  /// See tandem_queue_native.
  virtual uintptr_t native_handle() { return 0; }
};

class foreign_objects;

/// Thread-safe, and never destroyed once it is in use.
class device : public object {
public:
  virtual const tandem_device_info &info() const = 0;
  /// Whether its driver's other devices can use the host memory that it allocates, and it theirs.
  virtual bool shares_host_memory() const { return true; }
  /// How many sums of floats a compute unit does at once.
  virtual uint32_t lanes_per_unit() const { return 128; }
  /// Whether kernels of different streams run side by side, and ordering streams costs little.
  virtual bool overlaps_streams() const { return false; }
  /// As the bits of tandem_device_info::sub_group_sizes.
  virtual uint32_t sub_group_sizes_for(const tandem_kernel &) const {
    return info().sub_group_sizes;
  }
  virtual uint64_t free_memory() = 0;
  /// Aligned to `allocation_alignment`; null if there is no room.
  virtual void *allocate(tandem_memory_kind kind, uint64_t bytes) = 0;
  virtual void release(tandem_memory_kind kind, void *address) noexcept = 0;
  /// The target of the code that `load` would take, or null if there is none.
  virtual const char *target_for(const tandem_kernel &kernel) const = 0;
  virtual std::unique_ptr<program> load(const tandem_kernel &kernel) = 0;
  virtual std::unique_ptr<stream> make_stream() = 0;
  /// Null where the runtime should replay the operations one by one.
  virtual std::unique_ptr<graph> build_graph(std::span<const operation>) { return nullptr; }
  /// With TANDEM_HAS_PARTS: a device with so many of its compute units, and the same memory.
  virtual std::unique_ptr<device> make_part(uint32_t) { return nullptr; }
  /// The peer is another device of the same driver.
  virtual bool reaches(device &, tandem_peer_access) { return false; }
  /// For a peer that it `reaches`.
  virtual void set_peer_access(device &, bool) {}

  // The rest exchanges handles with the program, by the rules of tandem/abi/native.h.

  virtual uintptr_t native_platform() { return 0; }
  virtual uintptr_t native_handle() { return 0; }
  virtual uintptr_t native_context() { return 0; }
  /// Whether it can work in this context. Throws if the context is its card's, but of no use.
  virtual bool is_in(uintptr_t) { return false; }
  /// The same card in a context that it `is_in`. Null if that is its own.
  virtual std::unique_ptr<device> twin_in(uintptr_t) { return nullptr; }
  /// Null if the stream is not of this device and its context.
  virtual std::unique_ptr<stream> adopt_stream(uintptr_t) { return nullptr; }
  /// The marker has no times. Null if the driver has no events.
  virtual std::shared_ptr<marker> adopt_marker(uintptr_t) { return nullptr; }
  /// Null if the driver takes none.
  virtual foreign_objects *foreign() { return nullptr; }
};

inline constexpr uint64_t allocation_alignment = 256;

/// GPUs before CPUs, cards before integrated GPUs, and then by the rate of arithmetic.
std::tuple<bool, bool, uint64_t> strength(const device &candidate);

struct findings {
  std::vector<std::unique_ptr<device>> devices;
  std::vector<std::string> passed_over; // a line for each unusable device, with the reason

  void sort_by_strength();
};

struct entry {
  const char *name;
  /// Throws the reason if the whole driver is unusable.
  findings (*find_devices)();
  /// If there is one, the driver is opened unasked only for a card that this accepts, and that no
  /// earlier driver offers. Starting a driver takes time, and a broken one can crash the program.
  bool (*may_serve)(const render_node &) = nullptr;
  /// For a driver of last resort, the target of its code. It is opened unasked only for a program
  /// that holds some, and also takes the cards that earlier drivers offer in vain.
  const char *fallback_target = nullptr;
};

/// A card that two of them offer is taken from the earlier one.
std::span<const entry> all_drivers();

} // namespace tandem::driver
