#include "cli/command/inspect.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "cli/command/table.hpp"
#include "driver/image.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>

namespace tandem::cli {
namespace {

// An image with its name and code, at the alignment that an archive does not keep.
class image_copy {
public:
  explicit image_copy(std::string_view bytes) : m_storage(bytes.size() / sizeof(tandem_image) + 1) {
    std::memcpy(m_storage.data(), bytes.data(), bytes.size());
  }
  const tandem_image &get() const { return m_storage.front(); }

private:
  std::vector<tandem_image> m_storage;
};

std::string read_binary(const std::filesystem::path &file) {
  std::ifstream input(file, std::ios::binary);
  if (!input)
    throw std::system_error(errno, std::generic_category(), "cannot open " + file.string());
  std::string start(8, '\0');
  input.read(start.data(), std::ssize(start));
  if (!start.starts_with("\177ELF") && start != "!<arch>\n")
    throw std::runtime_error(file.string() + " is not a program, a library or an object file");
  std::ostringstream rest;
  rest << input.rdbuf();
  return std::move(rest).str();
}

// Empty unless a whole image starts here.
std::optional<size_t> image_length(std::string_view bytes) {
  tandem_image header{};
  if (bytes.size() < sizeof header)
    return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const uint64_t code_start = uint64_t{header.size} + header.name_bytes;
  if (header.version != TANDEM_IMAGE_VERSION || header.size < sizeof header ||
      code_start > bytes.size() || header.stored_bytes > bytes.size() - code_start)
    return std::nullopt;
  constexpr std::string_view zstd_magic = "\x28\xb5\x2f\xfd";
  if (!bytes.substr(code_start).starts_with(zstd_magic))
    return std::nullopt;
  return code_start + header.stored_bytes;
}

// Images describe themselves, so one search serves programs, stripped or not, and archives.
std::vector<image_copy> find_images(std::string_view bytes) {
  constexpr uint32_t magic = TANDEM_IMAGE_MAGIC;
  const std::string_view marker(reinterpret_cast<const char *>(&magic), sizeof magic);
  std::vector<image_copy> images;
  for (size_t start = bytes.find(marker); start != std::string_view::npos;) {
    const std::optional<size_t> length = image_length(bytes.substr(start));
    if (length)
      images.emplace_back(bytes.substr(start, *length));
    start = bytes.find(marker, start + length.value_or(1));
  }
  return images;
}

void print_list(const std::vector<image_copy> &images) {
  table rows{{"Target", "Code", "Stored", "Local", "Kernel"}};
  uint64_t code_bytes = 0, stored_bytes = 0;
  for (const image_copy &copy : images) {
    const tandem_image &image = copy.get();
    rows.push_back({std::string(driver::image_target(image)), size_text(image.code_bytes),
                    size_text(image.stored_bytes), size_text(image.static_local_bytes),
                    std::string(driver::image_kernel_name(image))});
    code_bytes += image.code_bytes;
    stored_bytes += image.stored_bytes;
  }
  print_table(rows);
  std::cout << '\n'
            << images.size() << (images.size() == 1 ? " image: " : " images: ")
            << size_text(code_bytes) << " of code, stored in " << size_text(stored_bytes) << '\n';
}

void print_code(const tandem_image &image) {
  std::cout << "// " << driver::image_kernel_name(image) << '\n'
            << (image.format == TANDEM_IMAGE_SPIRV
                    ? "// SPIR-V is binary; --extract writes it to a file\n"
                    : driver::image_code(image));
}

// Files are numbered, since kernels may share a name.
void extract(const std::vector<image_copy> &images, const std::filesystem::path &folder) {
  std::filesystem::create_directories(folder);
  size_t number = 0;
  for (const image_copy &copy : images) {
    const tandem_image &image = copy.get();
    std::string name =
        text(++number, "-", driver::image_entry(image), ".", driver::image_target(image),
             image.format == TANDEM_IMAGE_SPIRV ? ".spv" : ".ptx");
    std::ranges::replace(name, '/', '_');
    if (!(std::ofstream(folder / name, std::ios::binary) << driver::image_code(image)).flush())
      throw std::system_error(errno, std::generic_category(),
                              "cannot write " + (folder / name).string());
  }
}

} // namespace

void inspect(const inspection &request) {
  std::vector<image_copy> images = find_images(read_binary(request.file));
  if (images.empty())
    throw std::runtime_error(request.file.string() +
                             " holds no GPU code; kernels for the CPU are ordinary functions");
  const size_t present = images.size();
  const std::vector<std::string> targets = split_list(request.target);
  std::erase_if(images, [&](const image_copy &image) {
    return driver::image_kernel_name(image.get()).find(request.kernel) == std::string_view::npos ||
           (!targets.empty() &&
            std::ranges::count(targets, driver::image_target(image.get())) == 0);
  });
  if (images.empty())
    throw std::runtime_error(text("none of the ", present, " images in ", request.file.string(),
                                  " matches; list them without --kernel and --target"));
  if (!request.folder.empty())
    extract(images, request.folder);
  if (!request.prints_code) {
    print_list(images);
    return;
  }
  for (const image_copy &image : images)
    print_code(image.get());
}

} // namespace tandem::cli
