#include "driver/cpu/task.hpp"

#include "base/arithmetic.hpp"
#include "driver/cpu/program.hpp"
#include "driver/host_transfer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tandem::driver::cpu {
namespace {

// Less than this is moved sooner than another thread can join in.
constexpr uint64_t smallest_transfer_bytes = 128 << 10;

template <class Body>
void share_out(const task_place &place, uint64_t units, uint64_t smallest_share, const Body &body) {
  struct body_job final : job {
    explicit body_job(const Body &body) : body(body) {}
    void run(uint64_t first, uint64_t end, thread_memory &memory) noexcept override {
      body(first, end, memory);
    }
    const Body &body;
  } work(body);
  work.owner = place.owner;
  work.sequence = place.sequence;
  work.units = units;
  work.smallest_share = smallest_share;
  place.threads.run(work, place.memory);
}

// A launch that ends sooner than other threads could join in is best run alone. So after a quick
// one the leader gets a head start, which it gives up if this launch turns out to be longer.
template <class Body>
void run_groups_of(const program &code, uint64_t groups, const task_place &place,
                   const Body &body) {
  constexpr uint64_t quick_nanoseconds = 8000, head_start_nanoseconds = 2000;
  if (groups == 1)
    return body(0, 1, place.memory);
  const uint64_t start = now();
  uint64_t done = 0;
  if (code.was_quick.load(std::memory_order_relaxed))
    do {
      const uint64_t first = std::exchange(done, std::min(4 * done + 1, groups));
      body(first, done, place.memory);
    } while (done < groups && now() - start < head_start_nanoseconds);
  if (done < groups)
    share_out(place, groups - done, 1, [&](uint64_t first, uint64_t end, thread_memory &memory) {
      body(done + first, done + end, memory);
    });
  code.was_quick.store(now() - start < quick_nanoseconds, std::memory_order_relaxed);
}

void run_kernel(const launch &work, std::span<const std::byte> bytes, const task_place &place) {
  const program &loaded = *static_cast<const program *>(work.code);
  const tandem_cpu_code &code = loaded.code_for(work.local_size.data());
  const auto [x, y, z] = work.local_size;
  const uint64_t workspace_bytes =
      code.group_bytes + code.item_bytes * round_up(divide_up(x, code.lanes) * y * z, 64);
  // GPUs grant it in such steps, so programs that were tested there may overrun their share.
  const uint64_t local_bytes = round_up(work.local_bytes, 1024);
  const uint64_t *groups = work.frame.group_count;

  // The stream packs objects without regard to their alignment.
  void *object = place.memory.object.reserve(bytes.size());
  std::atomic<bool> out_of_memory = !object;
  const auto run_groups = [&](uint64_t first, uint64_t end, thread_memory &memory) {
    const tandem_cpu_work share{first,
                                end,
                                {x, y, z},
                                memory.local.reserve(local_bytes),
                                memory.workspace.reserve(workspace_bytes)};
    if (share.local_memory && share.workspace)
      code.entry(object, &work.frame, &share);
    else
      out_of_memory = true;
  };
  if (object) {
    std::ranges::copy(bytes, static_cast<std::byte *>(object));
    run_groups_of(loaded, groups[0] * groups[1] * groups[2], place, run_groups);
  }
  if (out_of_memory)
    throw error(TANDEM_ERROR_MEMORY_ALLOCATION, "there is no room for the ", workspace_bytes,
                " bytes of private memory that a work-group of kernel ", work.kernel->name,
                " needs; use smaller groups or smaller private arrays");
}

} // namespace

void run_task(const operation &work, std::span<const std::byte> bytes, const task_place &place) {
  if (const auto *kernel = std::get_if<launch>(&work)) {
    run_kernel(*kernel, bytes, place);
  } else if (const auto *copy = std::get_if<tandem_copy>(&work)) {
    share_out(
        place, copy->extent[0] * copy->extent[1] * copy->extent[2], smallest_transfer_bytes,
        [&](uint64_t first, uint64_t end, thread_memory &) { copy_on_host(*copy, first, end); });
  } else if (std::holds_alternative<tandem_fill>(work)) {
    tandem_fill fill = std::get<tandem_fill>(work);
    fill.pattern = bytes.data();
    share_out(
        place, fill.count, divide_up(smallest_transfer_bytes, fill.pattern_bytes),
        [&](uint64_t first, uint64_t end, thread_memory &) { fill_on_host(fill, first, end); });
  }
}

} // namespace tandem::driver::cpu
