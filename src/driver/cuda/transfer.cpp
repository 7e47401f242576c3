#include "driver/cuda/transfer.hpp"

#include "driver/host_transfer.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::driver::cuda {
namespace {

// A longer pattern is copied to the device; a shorter one is set word by word.
constexpr uint64_t longest_set_pattern = 64;

memory_type type_of(const context &card, const void *pointer) {
  memory_type type = memory_type::pageable;
  unsigned managed = 0;
  std::array attributes{pointer_attribute::memory_type, pointer_attribute::is_managed};
  std::array<void *, 2> values{&type, &managed};
  const api &calls = card.calls();
  calls.check(
      calls.pointer_query(attributes.size(), attributes.data(), values.data(), address_of(pointer)),
      "looking up a pointer");
  return managed != 0 ? memory_type::unified : type;
}

bool on_host(memory_type type) {
  return type == memory_type::pageable || type == memory_type::host;
}

void drain(const api &calls, stream_handle stream) {
  calls.check(calls.stream_synchronize(stream), "running a queue's commands");
}

// One end of a copy.
struct region {
  const char *start;
  const uint64_t *pitch;
  memory_type type;

  const char *at(uint64_t row, uint64_t slice) const {
    return start + row * pitch[0] + slice * pitch[1];
  }

  bool has_regular_rows(const tandem_copy &copy, uint64_t max_pitch) const {
    return pitch[0] >= copy.extent[0] && pitch[0] <= max_pitch;
  }

  bool has_regular_slices(const tandem_copy &copy) const {
    return pitch[1] % pitch[0] == 0 && pitch[1] / pitch[0] >= copy.extent[1];
  }

  pitched_side side(uint64_t slice, uint64_t height) const {
    pitched_side described{};
    described.type = on_host(type) ? memory_type::host : type;
    if (on_host(type))
      described.host = at(0, slice);
    else
      described.device = address_of(at(0, slice));
    described.pitch = pitch[0];
    described.height = height;
    return described;
  }
};

void copy_pitched(const api &calls, stream_handle stream, const tandem_copy &copy,
                  const region &from, const region &to) {
  const auto [width, rows, slices] = copy.extent;
  const bool whole = from.has_regular_slices(copy) && to.has_regular_slices(copy);
  const uint64_t depth = whole ? slices : 1;
  for (uint64_t slice = 0; slice < slices; slice += depth) {
    const pitched_copy part{from.side(slice, whole ? from.pitch[1] / from.pitch[0] : rows),
                            to.side(slice, whole ? to.pitch[1] / to.pitch[0] : rows), width, rows,
                            depth};
    calls.check(calls.copy_pitched(&part, stream), "copying rows of memory");
  }
}

// `word_bytes` is 1, 2 or 4, and divides the address.
void set_words(const api &calls, stream_handle stream, address start, const char *word,
               uint64_t word_bytes, uint64_t count) {
  constexpr uint64_t most = 1 << 30;
  uint32_t value = 0;
  std::memcpy(&value, word, word_bytes);
  for (uint64_t done = 0; done < count; done += most) {
    const address at = start + done * word_bytes;
    const uint64_t words = std::min(most, count - done);
    if (word_bytes == 4)
      calls.check(calls.set_32(at, value, words, stream), "filling memory");
    else if (word_bytes == 2)
      calls.check(calls.set_16(at, value, words, stream), "filling memory");
    else
      calls.check(calls.set_8(at, value, words, stream), "filling memory");
  }
}

void write_pattern_once(const api &calls, stream_handle stream, const tandem_fill &fill,
                        uint64_t word_bytes) {
  const address start = address_of(fill.destination);
  const char *pattern = static_cast<const char *>(fill.pattern);
  if (fill.pattern_bytes > longest_set_pattern) {
    calls.check(calls.copy(start, address_of(pattern), fill.pattern_bytes, stream),
                "filling memory");
    drain(calls, stream); // the pattern is only lent
    return;
  }
  for (uint64_t offset = 0; offset < fill.pattern_bytes; offset += word_bytes)
    set_words(calls, stream, start + offset, pattern + offset, word_bytes, 1);
}

// Whether the driver's own fill of words can do it.
bool is_one_word(const tandem_fill &fill) {
  return (fill.pattern_bytes == 1 || fill.pattern_bytes == 2 || fill.pattern_bytes == 4) &&
         address_of(fill.destination) % fill.pattern_bytes == 0;
}

// A pattern is spread by copies, and those within pinned memory are the host's work too.
bool needs_host(const context &card, const tandem_fill &fill) {
  const memory_type type = type_of(card, fill.destination);
  return type == memory_type::pageable || (type == memory_type::host && !is_one_word(fill));
}

} // namespace

void enqueue_copy(const context &card, stream_handle stream, const tandem_copy &copy) {
  const api &calls = card.calls();
  const region from{static_cast<const char *>(copy.source), copy.source_pitch,
                    type_of(card, copy.source)};
  const region to{static_cast<const char *>(copy.destination), copy.destination_pitch,
                  type_of(card, copy.destination)};
  const auto [width, rows, slices] = copy.extent;
  const uint64_t max_pitch = card.limits().pitch;
  if (on_host(from.type) && on_host(to.type)) {
    // CUDA too would copy on this thread, and does not promise to do so in the stream's order.
    drain(calls, stream);
    copy_on_host(copy, 0, width * rows * slices);
  } else if (rows > 1 && from.has_regular_rows(copy, max_pitch) &&
             to.has_regular_rows(copy, max_pitch)) {
    copy_pitched(calls, stream, copy, from, to);
  } else {
    for (uint64_t slice = 0; slice < slices; ++slice)
      for (uint64_t row = 0; row < rows; ++row)
        calls.check(calls.copy(address_of(to.at(row, slice)), address_of(from.at(row, slice)),
                               width, stream),
                    "copying memory");
  }
}

void enqueue_fill(const context &card, stream_handle stream, const tandem_fill &fill) {
  const api &calls = card.calls();
  const address start = address_of(fill.destination);
  if (needs_host(card, fill)) {
    drain(calls, stream);
    fill_on_host(fill, 0, fill.count);
  } else if (is_one_word(fill)) {
    set_words(calls, stream, start, static_cast<const char *>(fill.pattern), fill.pattern_bytes,
              fill.count);
  } else {
    write_pattern_once(calls, stream, fill, (start | fill.pattern_bytes) % 4 == 0 ? 4 : 1);
    const uint64_t bytes = fill.pattern_bytes * fill.count;
    for (uint64_t done = fill.pattern_bytes; done < bytes; done *= 2)
      calls.check(calls.copy(start + done, start, std::min(done, bytes - done), stream),
                  "filling memory");
  }
}

void enqueue_prefetch(const context &card, stream_handle stream, const tandem_prefetch &prefetch) {
  const api &calls = card.calls();
  if (card.limits().prefetches && type_of(card, prefetch.address) == memory_type::unified)
    calls.check(calls.prefetch(address_of(prefetch.address), prefetch.bytes, card.card(), stream),
                "prefetching memory");
}

bool can_capture(const context &card, const operation &work) {
  if (const auto *copy = std::get_if<tandem_copy>(&work)) {
    const memory_type from = type_of(card, copy->source), to = type_of(card, copy->destination);
    return from != memory_type::pageable && to != memory_type::pageable &&
           !(on_host(from) && on_host(to));
  }
  if (const auto *fill = std::get_if<tandem_fill>(&work))
    return !needs_host(card, *fill) && fill->pattern_bytes <= longest_set_pattern;
  return std::holds_alternative<launch>(work);
}

} // namespace tandem::driver::cuda
