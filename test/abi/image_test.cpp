// The format of kernel images, and what its reader makes of damaged files.
#include "base/error.hpp"
#include "base/relative_ptx.hpp"
#include "driver/image.hpp"
#include "mutator.hpp"

#include <gmock/gmock.h>
#include <zstd.h>

#include <elf.h>

#include <cstring>
#include <random>

namespace tandem::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string padded(std::string bytes, size_t size, char filler = '\0') {
  bytes.resize(size, filler);
  return bytes;
}

template <class Record> std::string bytes_of(const Record &record) {
  return {reinterpret_cast<const char *>(&record), sizeof record};
}

// Version 1, byte by byte.
std::string image_with(const std::string &frame, uint64_t code_bytes) {
  return "TNDM\x80\0\0\0\1\0\0\0\1\0\0\0"s + padded("sm_90a", 24) + padded("entry", 64) +
         "\0\4\0\0\6\0\0\0"s + bytes_of(uint64_t{frame.size()}) + bytes_of(code_bytes) + "kernel" +
         frame;
}

const std::string pinned = image_with("\x28\xb5\x2f\xfd\x20\x04\x21\0\0ret;"s, 4);

std::string compressed_image(const std::string &code) {
  std::string frame(ZSTD_compressBound(code.size()), '\0');
  ZSTD_CCtx *context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  frame.resize(ZSTD_compress2(context, frame.data(), frame.size(), code.data(), code.size()));
  ZSTD_freeCCtx(context);
  return image_with(frame, code.size());
}

std::string object_with(const std::string &images) {
  const std::string names = "\0tandem_images\0"s;
  Elf64_Ehdr header{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64}};
  header.e_shoff = sizeof header;
  header.e_shnum = 2;
  const uint64_t start = sizeof header + 2 * sizeof(Elf64_Shdr);
  return bytes_of(header) + bytes_of(Elf64_Shdr{.sh_offset = start, .sh_size = names.size()}) +
         bytes_of(Elf64_Shdr{
             .sh_name = 1, .sh_offset = start + names.size(), .sh_size = images.size()}) +
         names + images;
}

std::string member_with(const std::string &object) {
  return padded("a.o/", 48, ' ') + padded(text(object.size()), 10, ' ') + "`\n" + object +
         std::string(object.size() % 2, '\n');
}

// From a block of just the file's size, so that the sanitizer sees any read beyond it.
std::vector<std::string> codes_in(const std::string &file) {
  const std::vector<char> block(file.begin(), file.end());
  std::vector<std::string> codes;
  for (const driver::image_view &image : driver::find_images({block.data(), block.size()}))
    codes.push_back(driver::image_code(image));
  return codes;
}

TEST(images, version_1_stays_readable) {
  const driver::image_view image = driver::read_image(pinned);
  EXPECT_EQ(image.header.format, TANDEM_IMAGE_PTX);
  EXPECT_EQ(driver::image_target(image.header), "sm_90a");
  EXPECT_EQ(driver::image_entry(image.header), "entry");
  EXPECT_EQ(image.header.static_local_bytes, 1024);
  EXPECT_EQ(image.kernel_name, "kernel");
  EXPECT_EQ(driver::image_code(image), "ret;");
}

TEST(images, relative_ptx_stays_readable) {
  std::string image = compressed_image("add \t%r\00112, %r\0022, %rd\0017;\nmov \t%r\0011, %r0;");
  image[offsetof(tandem_image, format)] = TANDEM_IMAGE_RELATIVE_PTX;
  EXPECT_EQ(driver::image_code(driver::read_image(image)),
            "add \t%r12, %r10, %rd7;\nmov \t%r13, %r0;");
}

TEST(images, any_text_comes_back_from_relative_ptx) {
  constexpr std::array pieces{"%", "%r", "\t%r", "\t%rd", "0", "7", "4294967295", "-", "\t", ", "};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string code;
    while (random() % 24 != 0)
      code += pieces.at(random() % pieces.size());
    ASSERT_EQ(from_relative_ptx(to_relative_ptx(code)), code);
  }
}

TEST(images, a_header_may_grow) {
  std::string longer = pinned;
  longer.insert(128, 8, 'x')[4] += 8;
  EXPECT_EQ(driver::image_code(driver::read_image(longer)), "ret;");
}

TEST(images, a_later_version_asks_for_a_newer_tandem_whatever_its_layout) {
  EXPECT_THAT([] { driver::read_image("TNDM\x0c\0\0\0\2\0\0\0"s); },
              ThrowsMessage<error>(HasSubstr("version 2, and this Tandem reads version 1")));
}

TEST(images, each_cut_is_reported) {
  for (size_t size = 0; size < pinned.size(); ++size)
    EXPECT_THAT([&] { driver::read_image(pinned.substr(0, size)); },
                ThrowsMessage<error>(HasSubstr("is damaged")));
}

TEST(images, a_loaded_one_may_not_reach_beyond_its_program) {
  static constexpr tandem_image image{TANDEM_IMAGE_MAGIC, 128, 1, 1, "", "", 0, 1U << 31, 16, 4};
  EXPECT_THAT([] { driver::image_code(image); }, ThrowsMessage<error>(HasSubstr("is damaged")));
}

TEST(images, damaged_files_give_the_right_code_or_an_error) {
  mutator random;
  size_t refused = 0;
  constexpr size_t files = 100, trials = 200;
  for (size_t number = 0; number < files; ++number) {
    std::string code;
    for (size_t lines = random.below(60); lines != 0; --lines)
      code += text("add.u32 %r", random.below(99), ", %r", random.below(99), ";\n");
    const std::string image = compressed_image(code);
    const std::string object = object_with(padded(image, image.size() + random.below(8)) + image);
    const bool is_archive = number % 2 != 0;
    const std::string file =
        is_archive ? "!<arch>\n" + member_with("odd") + member_with(object) : object;
    ASSERT_EQ(codes_in(file), std::vector(2, code));

    for (size_t trial = 0; trial < trials; ++trial) {
      try {
        for (const std::string &found : codes_in(random.damage(file)))
          ASSERT_EQ(found, code) << "file " << number << ", trial " << trial;
      } catch (const std::runtime_error &problem) {
        const std::string message = problem.what();
        ASSERT_TRUE(message.ends_with("cut short") || message.ends_with("the program again") ||
                    message.ends_with("a newer one"))
            << message;
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, files * trials / 2);
}

} // namespace
} // namespace tandem::test
