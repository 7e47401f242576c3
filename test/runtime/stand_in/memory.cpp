// The stand-in's allocations, copies and fills. With STAND_IN_HOLLOW set, a card has 80 GiB,
// and large copies are dropped.
#include "base/system.hpp"
#include "state.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

namespace tandem::stand_in {
namespace {

struct allocation {
  size_t bytes;
  memory_type type;
  host_memory block;
};

[[clang::no_destroy]] std::map<address, allocation> allocations;

template <class Element = char> Element *pointer_to(address start) {
  return reinterpret_cast<Element *>(start);
}

bool is_hollow() { return std::getenv("STAND_IN_HOLLOW") != nullptr; }

size_t total_bytes() { return card_memory_bytes * (is_hollow() ? 80 : 1); }

size_t free_bytes() {
  size_t left = total_bytes();
  for (const auto &[start, each] : allocations)
    left -= each.type == memory_type::device ? each.bytes : 0;
  return left;
}

// Fresh memory is not zero.
result allocate(address *start, size_t bytes, memory_type type) {
  return in_context([&] {
    if (type == memory_type::device && bytes > free_bytes())
      return out_of_memory;
    host_memory block(allocate_host_memory(bytes, 256));
    std::memset(block.get(), 0xcd, std::min<size_t>(bytes, 1 << 20));
    *start = address_of(block.get());
    allocations.emplace(*start, allocation{bytes, type, std::move(block)});
    return success;
  });
}

memory_type type_at(address place) {
  const auto after = allocations.upper_bound(place);
  if (after == allocations.begin())
    return memory_type::pageable;
  const auto &[start, found] = *std::prev(after);
  return place - start < found.bytes ? found.type : memory_type::pageable;
}

// Pageable memory is not touched after the call has returned.
result transfer(address to, address from, stream_handle stream, std::function<void()> step) {
  ++the_activity.copies;
  const result outcome = enqueue(stream, std::move(step));
  const bool pageable =
      type_at(to) == memory_type::pageable || type_at(from) == memory_type::pageable;
  return outcome == success && pageable ? finish(stream) : outcome;
}

template <class Word> result set(address start, Word value, size_t count, stream_handle stream) {
  return in_context([&] {
    if (start % sizeof(Word) != 0 || type_at(start) == memory_type::pageable)
      return invalid_value;
    return enqueue(stream, [=] { std::fill_n(pointer_to<Word>(start), count, value); });
  });
}

address row_of(const pitched_side &side, size_t row, size_t slice) {
  const address start = side.type == memory_type::host ? address_of(side.host) : side.device;
  return start + (slice * side.height + row) * side.pitch;
}

} // namespace

result cuDeviceTotalMem_v2(size_t *bytes, int) { return *bytes = total_bytes(), success; }

result cuMemGetInfo_v2(size_t *free, size_t *total) {
  *total = total_bytes();
  return in_context([&] { return *free = free_bytes(), success; });
}

result cuMemAlloc_v2(address *start, size_t bytes) {
  return allocate(start, bytes, memory_type::device);
}

result cuMemAllocManaged(address *start, size_t bytes, unsigned) {
  return allocate(start, bytes, memory_type::unified);
}

result cuMemHostAlloc(void **pointer, size_t bytes, unsigned) {
  address start = 0;
  const result outcome = allocate(&start, bytes, memory_type::host);
  *pointer = pointer_to(start);
  return outcome;
}

result cuMemFree_v2(address start) {
  return in_context([&] { return allocations.erase(start) == 1 ? success : invalid_value; });
}

result cuMemFreeHost(void *pointer) { return cuMemFree_v2(address_of(pointer)); }

result cuPointerGetAttributes(unsigned count, pointer_attribute *wanted, void **values,
                              address place) {
  return in_context([&] {
    const bool managed = type_at(place) == memory_type::unified;
    const memory_type type = managed ? memory_type::device : type_at(place);
    for (unsigned i = 0; i < count; ++i)
      *static_cast<unsigned *>(values[i]) =
          wanted[i] == pointer_attribute::is_managed ? managed : static_cast<unsigned>(type);
    return success;
  });
}

result cuMemcpyAsync(address to, address from, size_t bytes, stream_handle stream) {
  if (bytes > 1 << 16 && is_hollow())
    return success;
  return in_context([&] {
    return transfer(to, from, stream,
                    [=] { std::memcpy(pointer_to(to), pointer_to(from), bytes); });
  });
}

result cuMemcpy3DAsync_v2(const pitched_copy *copy, stream_handle stream) {
  for (const pitched_side &side : {copy->source, copy->destination})
    if (side.pitch < copy->width_bytes || side.height < copy->height)
      return invalid_value;
  const auto step = [box = *copy] {
    for (size_t slice = 0; slice < box.depth; ++slice)
      for (size_t row = 0; row < box.height; ++row)
        std::memcpy(pointer_to(row_of(box.destination, row, slice)),
                    pointer_to(row_of(box.source, row, slice)), box.width_bytes);
  };
  return in_context([&] {
    return transfer(row_of(copy->destination, 0, 0), row_of(copy->source, 0, 0), stream, step);
  });
}

result cuMemsetD8Async(address start, unsigned char value, size_t count, stream_handle stream) {
  return set(start, value, count, stream);
}

result cuMemsetD16Async(address start, unsigned short value, size_t count, stream_handle stream) {
  return set(start, value, count, stream);
}

result cuMemsetD32Async(address start, unsigned value, size_t count, stream_handle stream) {
  return set(start, value, count, stream);
}

result cuMemPrefetchAsync(address start, size_t, int, stream_handle) {
  return in_context(
      [&] { return type_at(start) == memory_type::unified ? success : invalid_value; });
}

} // namespace tandem::stand_in
