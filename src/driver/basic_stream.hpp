#pragma once

#include "driver/driver.hpp"

namespace tandem::driver {

/// Makes every copy and fill out of the few kinds that any driver has. A prefetch is only a hint,
/// and is dropped.
class basic_stream : public stream {
public:
  void enqueue(const operation &work) override;

protected:
  /// Rows that do not overlap. The pitches are no less than the width.
  struct rectangle {
    char *destination;
    const char *source;
    uint32_t destination_pitch, source_pitch, width, rows;
  };

  explicit basic_stream(uint64_t longest_word) : m_longest_word(longest_word) {}

  virtual void start(const launch &work) = 0;
  virtual void start_foreign(const foreign_launch &) {}
  /// None of these three gets more than 1 GiB at a time: drivers count in 32 bits.
  virtual void copy_bytes(void *destination, const void *source, uint64_t bytes) = 0;
  virtual void copy_rectangle(const rectangle &copy);
  /// The pattern's length is a power of two up to `longest_word`, and divides the address.
  virtual void fill_words(const tandem_fill &fill) = 0;
  /// Whether the driver allocated the memory.
  virtual bool knows(const void *address) = 0;

private:
  void copy_run(char *destination, const char *source, uint64_t bytes);
  void copy_box(const tandem_copy &copy);
  void fill_memory(const tandem_fill &fill);

  uint64_t m_longest_word;
};

} // namespace tandem::driver
