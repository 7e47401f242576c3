// The simplest form of a PNG file, uncompressed, so that the examples need no library.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace png {

using pixel = std::array<uint8_t, 3>; // red, green, blue

inline std::string big_endian(uint32_t word) {
  return {char(word >> 24), char(word >> 16), char(word >> 8), char(word)};
}

inline std::string chunk(const std::string &type, const std::string &data) {
  uint32_t crc = ~0U;
  for (const unsigned char byte : type + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit)
      crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return big_endian(data.size()) + type + data + big_endian(~crc);
}

inline std::string zlib_stream(const std::string &data) {
  constexpr size_t block_size = 65535;
  std::string stream = "\x78\x01";
  for (size_t start = 0; start < data.size(); start += block_size) {
    const std::string block = data.substr(start, block_size);
    const size_t size = block.size();
    const bool is_last = start + size == data.size();
    stream += {char(is_last), char(size), char(size >> 8), char(~size), char(~size >> 8)};
    stream += block;
  }
  uint32_t sum = 1, sum_of_sums = 0;
  for (const unsigned char byte : data) {
    sum = (sum + byte) % 65521;
    sum_of_sums = (sum_of_sums + sum) % 65521;
  }
  return stream + big_endian(sum_of_sums << 16 | sum);
}

inline std::string encode(const std::vector<pixel> &pixels, size_t width) {
  std::string rows;
  for (size_t index = 0; index < pixels.size(); ++index) {
    if (index % width == 0)
      rows += '\0'; // this row has no filter
    rows.append(pixels[index].begin(), pixels[index].end());
  }
  const std::string eight_bit_colour{8, 2, 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", big_endian(width) + big_endian(pixels.size() / width) + eight_bit_colour) +
         chunk("IDAT", zlib_stream(rows)) + chunk("IEND", "");
}

} // namespace png
