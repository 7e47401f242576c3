// A stand-in for AMD's libamdhip64.so, which refuses what HIP's documentation forbids.
//
// STAND_IN_HIP_VERSION=MAJOR.MINOR makes it another release.
#include "driver/hip/api.hpp"
#include "pretend_card.hpp"

#include <elf.h>

#include <algorithm>
#include <mutex>
#include <span>

namespace tandem::driver::hip {

struct native_function {
  std::string_view code;
  int card;
};

struct native_module : native_function {};

struct native_stream {
  int card;
  std::shared_ptr<stand_in::backlog> work = std::make_shared<stand_in::backlog>();
};

struct native_event {
  int card;
  bool timed;
  std::shared_ptr<stand_in::backlog> work = nullptr;
  uint64_t count = 0;
};

} // namespace tandem::driver::hip

namespace tandem::stand_in {

using namespace driver::hip;

// The compiler checks each definition against these.
#define TANDEM_DECLARE(member, symbol, ...) extern "C" result symbol(__VA_ARGS__);
TANDEM_HIP_FUNCTIONS(TANDEM_DECLARE)
#undef TANDEM_DECLARE

namespace {

constexpr result invalid_value = 1, no_binary = 209, not_found = 500;
constexpr size_t memory_bytes = size_t{16} << 30;
constexpr unsigned shared_bytes = 64 << 10, rows_of_grid = 65536;
enum kind : int { on_host, on_device };

struct card {
  const char *name, *processor;
  int wave_size, units;
  bool is_integrated;
  uint32_t own_machine, generic_machine; // as ELF headers number them
};

constexpr card cards[] = {{"Integrated RDNA", "gfx1103", 32, 6, true, 0x44, 0x54},
                          {"CDNA", "gfx90a:sramecc+:xnack-", 64, 110, false, 0x3f, 0},
                          {"RDNA", "gfx1100", 32, 32, false, 0x41, 0x54},
                          {"Polaris", "gfx803", 64, 36, false, 0x2a, 0}};

thread_local int current_card = 0;
[[clang::no_destroy]] std::mutex the_mutex;
[[clang::no_destroy]] heap the_heap;

int version() {
  const char *setting = std::getenv("STAND_IN_HIP_VERSION");
  return setting ? version_number(setting[0] - '0', setting[2] - '0') + 1234 : version_number(6, 4);
}

result allocate(void **start, size_t bytes, kind where) {
  const std::lock_guard lock(the_mutex);
  return bytes > memory_bytes ? out_of_memory : (*start = the_heap.allocate(bytes, where), success);
}

result release(void *start, kind where) {
  const std::lock_guard lock(the_mutex);
  const heap::block *found = the_heap.find(start);
  return breaks(!found || found->kind != where || !the_heap.release(start),
                "free memory with the function of its kind")
             ? invalid_value
             : success;
}

// The caller holds the lock.
result enqueue(stream_handle stream, std::function<void()> step) {
  if (breaks(!stream || stream->card != current_card, "a stream's device is the current one"))
    return invalid_value;
  stream->work->steps.push_back(std::move(step));
  return success;
}

template <class Word> result set(void *start, Word value, size_t count, stream_handle stream) {
  const std::lock_guard lock(the_mutex);
  if (breaks(!the_heap.find(start) || the_heap.is_overrun(start, count * sizeof value),
             "a fill stays within HIP's memory") ||
      breaks(reinterpret_cast<uintptr_t>(start) % sizeof value != 0, "words are aligned"))
    return invalid_value;
  return enqueue(stream, [=] { std::fill_n(static_cast<Word *>(start), count, value); });
}

} // namespace

extern "C" const char *hipGetErrorName(result outcome) {
  return outcome == no_binary ? "hipErrorNoBinaryForGpu" : "hipErrorInvalidValue";
}

extern "C" result hipGetDevicePropertiesR0600(void *properties, int card) {
  std::memset(properties, 0, properties_of_rocm_6.bytes);
  std::strcpy(static_cast<char *>(properties) + properties_of_rocm_6.processor_offset,
              cards[card].processor);
  return success;
}

result hipInit(unsigned flags) { return flags == 0 ? success : invalid_value; }
result hipRuntimeGetVersion(int *number) { return *number = version(), success; }
result hipGetLastError() { return success; }
result hipGetDeviceCount(int *count) { return *count = std::size(cards), success; }
result hipSetDevice(int card) { return current_card = card, success; }
result hipDeviceGetName(char *name, int room, int card) {
  return std::snprintf(name, room, "%s", cards[card].name), success;
}
result hipDeviceGetPCIBusId(char *id, int room, int card) {
  return std::snprintf(id, room, "0000:c%d:00.0", card), success;
}
result hipDeviceTotalMem(size_t *bytes, int) { return *bytes = memory_bytes, success; }
result hipMemGetInfo(size_t *free, size_t *total) { return *free = *total = memory_bytes, success; }

// The cards that are not integrated reach each other.
result hipDeviceCanAccessPeer(int *can, int card, int peer) {
  return *can = card != peer && !cards[card].is_integrated && !cards[peer].is_integrated, success;
}
result hipDeviceGetP2PAttribute(int *value, link_attribute, int, int) {
  return *value = 1, success;
}
result hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return breaks(peer == current_card || flags != 0, "a peer is another card") ? invalid_value
                                                                              : success;
}
result hipDeviceDisablePeerAccess(int peer) { return hipDeviceEnablePeerAccess(peer, 0); }

result hipDeviceGetAttribute(int *value, device_attribute attribute, int card) {
  using enum device_attribute;
  const std::map<device_attribute, int> answers{{clock_khz, 2'000'000},
                                                {integrated, cards[card].is_integrated},
                                                {max_block_x, 1024},
                                                {max_block_y, 1024},
                                                {max_block_z, 1024},
                                                {max_grid_x, INT32_MAX},
                                                {max_grid_y, rows_of_grid},
                                                {max_grid_z, rows_of_grid},
                                                {max_threads_per_block, 1024},
                                                {multiprocessors, cards[card].units},
                                                {max_shared_bytes, shared_bytes},
                                                {wave_size, cards[card].wave_size}};
  *value = answers.contains(attribute) ? answers.at(attribute) : 0;
  return success;
}

result hipMalloc(void **start, size_t bytes) { return allocate(start, bytes, on_device); }
result hipMallocManaged(void **start, size_t bytes, unsigned flags) {
  return flags == attach_global ? allocate(start, bytes, on_device) : invalid_value;
}
result hipHostMalloc(void **start, size_t bytes, unsigned) {
  return allocate(start, bytes, on_host);
}
result hipFree(void *start) { return release(start, on_device); }
result hipHostFree(void *start) { return release(start, on_host); }

result hipMemGetAddressRange(void **start, size_t *bytes, void *address) {
  const std::lock_guard lock(the_mutex);
  const heap::block *found = the_heap.find(address);
  return found ? (*start = found->start, *bytes = found->bytes, success) : not_found;
}

// With pageable memory, a copy has ended when the call returns.
result hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t width, size_t rows, int direction, stream_handle stream) {
  const std::lock_guard lock(the_mutex);
  if (breaks(width > std::min(to_pitch, from_pitch) || direction != copy_by_address,
             "rows are no wider than their pitch") ||
      breaks(the_heap.is_overrun(to, (rows - 1) * to_pitch + width) ||
                 the_heap.is_overrun(from, (rows - 1) * from_pitch + width),
             "a copy stays within its allocations"))
    return invalid_value;
  const result outcome = enqueue(stream, copy_step(to, to_pitch, from, from_pitch, width, rows));
  if (!the_heap.find(to) || !the_heap.find(from))
    stream->work->run_until(stream->work->added());
  return outcome;
}

result hipMemcpyAsync(void *to, const void *from, size_t bytes, int direction,
                      stream_handle stream) {
  return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, direction, stream);
}

result hipMemsetD8Async(void *start, unsigned char value, size_t count, stream_handle stream) {
  return set(start, value, count, stream);
}
result hipMemsetD16Async(void *start, unsigned short value, size_t count, stream_handle stream) {
  return set(start, value, count, stream);
}
result hipMemsetD32Async(void *start, int value, size_t count, stream_handle stream) {
  return set(start, value, count, stream);
}

// The section headers come last. The image is not copied.
result hipModuleLoadData(module_handle *loaded, const void *image) {
  const auto &header = *static_cast<const Elf64_Ehdr *>(image);
  const uint32_t machine = header.e_flags & 0xff;
  const bool is_generic =
      machine == cards[current_card].generic_machine && version() >= version_number(6, 4);
  if (header.e_type != ET_DYN || header.e_machine != EM_AMDGPU ||
      (machine != cards[current_card].own_machine && !is_generic))
    return no_binary;
  *loaded = new native_module{{{static_cast<const char *>(image), header.e_shoff}, current_card}};
  return success;
}

result hipModuleUnload(module_handle loaded) { return delete loaded, success; }

result hipModuleGetFunction(function_handle *function, module_handle loaded, const char *name) {
  *function = loaded;
  return loaded->code.find(std::string(name) + ".kd") == std::string::npos ? not_found : success;
}

result hipFuncGetAttribute(int *value, function_attribute attribute, function_handle) {
  return *value = attribute == function_attribute::max_threads_per_block ? 1024 : 0, success;
}

result hipModuleLaunchKernel(function_handle function, unsigned groups_x, unsigned groups_y,
                             unsigned groups_z, unsigned x, unsigned y, unsigned z, unsigned shared,
                             stream_handle stream, void **parameters, void **extra) {
  const std::lock_guard lock(the_mutex);
  const uint64_t longest_axis =
      std::max({uint64_t{groups_x} * x, uint64_t{groups_y} * y, uint64_t{groups_z} * z});
  if (breaks(function->card != current_card || !function->code.starts_with(ELFMAG),
             "a kernel runs where its image is loaded") ||
      breaks(longest_axis >> 32 != 0 || std::max(groups_y, groups_z) > rows_of_grid,
             "a grid stays within its limits") ||
      breaks(x * y * z > 1024 || shared > shared_bytes, "a block stays within its limits") ||
      breaks(extra != nullptr, "arguments are passed in one way"))
    return invalid_value;
  return enqueue(stream, launch_step(parameters[0], parameters[1], parameters[2],
                                     {groups_x, groups_y, groups_z}));
}

result hipStreamCreateWithFlags(stream_handle *stream, unsigned) {
  return *stream = new native_stream{current_card}, success;
}
result hipStreamDestroy(stream_handle stream) { return delete stream, success; }
int hipGetStreamDeviceId(stream_handle stream) { return stream->card; }

result hipStreamSynchronize(stream_handle stream) {
  const std::lock_guard lock(the_mutex);
  return stream->work->run_until(stream->work->added()), success;
}

result hipStreamWaitEvent(stream_handle stream, event_handle event, unsigned) {
  const std::lock_guard lock(the_mutex);
  return enqueue(stream, [point = *event] { point.work->run_until(point.count); });
}

result hipEventCreateWithFlags(event_handle *event, unsigned flags) {
  return *event = new native_event{current_card, (flags & event_without_timing) == 0}, success;
}
result hipEventDestroy(event_handle event) { return delete event, success; }

result hipEventRecord(event_handle event, stream_handle stream) {
  const std::lock_guard lock(the_mutex);
  if (breaks(event->card != stream->card || event->work,
             "an event is recorded once, on its own device"))
    return invalid_value;
  event->work = stream->work;
  event->count = stream->work->added();
  return success;
}

// Each query gets one step further.
result hipEventQuery(event_handle event) {
  const std::lock_guard lock(the_mutex);
  if (event->work->ended >= event->count)
    return success;
  return event->work->run_until(event->work->ended + 1), not_ready;
}

result hipEventSynchronize(event_handle event) {
  const std::lock_guard lock(the_mutex);
  return event->work->run_until(event->count), success;
}

// Each step takes a millisecond.
result hipEventElapsedTime(float *milliseconds, event_handle start, event_handle end) {
  const std::lock_guard lock(the_mutex);
  if (breaks(!start->timed || !end->timed, "only timed events have times"))
    return invalid_value;
  *milliseconds = static_cast<float>(end->count - start->count);
  return end->work->ended >= end->count ? success : not_ready;
}

} // namespace tandem::stand_in
