#include "cli/command/inspect.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/object_file.hpp"
#include "base/settings.hpp"
#include "cli/command/json_text.hpp"
#include "cli/command/spirv_text.hpp"
#include "cli/command/table.hpp"
#include "driver/image.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>
#include <set>

namespace tandem::cli {
namespace {

using driver::image_view;

std::string target_of(const image_view &image) {
  return std::string(driver::image_target(image.header));
}

std::vector<image_view> all_images(const std::string &name, std::string_view file) {
  if (!is_object_file(file))
    throw std::runtime_error(name + " is not a program, a library or an object file");
  std::vector<image_view> images;
  try {
    images = driver::find_images(file);
  } catch (const std::runtime_error &problem) {
    throw std::runtime_error(text(name, ": ", problem.what()));
  }
  if (images.empty())
    throw std::runtime_error(name +
                             " holds no GPU code; kernels for the CPU are ordinary functions");
  return images;
}

void keep_matches(std::vector<image_view> &images, const inspection &request) {
  std::set<std::string> present;
  for (const image_view &image : images)
    present.insert(target_of(image));
  const std::vector<std::string> targets = split_list(request.target);
  std::erase_if(images, [&](const image_view &image) {
    return image.kernel_name.find(request.kernel) == std::string_view::npos ||
           (!targets.empty() && std::ranges::count(targets, target_of(image)) == 0);
  });
  if (!images.empty())
    return;
  std::string names;
  for (const std::string &target : present)
    names += text(names.empty() ? "" : ",", target);
  throw std::runtime_error(text("no image in ", request.file, " matches. Its targets are ", names,
                                "; list its kernels without --kernel and --target"));
}

void print_list(const std::vector<image_view> &images) {
  table rows{{"Target", "Code", "Stored", "Local", "Kernel"}};
  uint64_t code_bytes = 0, stored_bytes = 0;
  for (const image_view &image : images) {
    const tandem_image &header = image.header;
    rows.push_back({target_of(image), size_text(header.code_bytes), size_text(header.stored_bytes),
                    size_text(header.static_local_bytes), std::string(image.kernel_name)});
    code_bytes += header.code_bytes;
    stored_bytes += header.stored_bytes;
  }
  print_table_with_heading(rows);
  std::cout << '\n'
            << images.size() << (images.size() == 1 ? " image: " : " images: ")
            << size_text(code_bytes) << " of code, stored in " << size_text(stored_bytes) << '\n';
}

// As other tools take it.
std::string plain_code(const image_view &image) {
  std::string code = driver::image_code(image);
  return image.header.format == TANDEM_IMAGE_VULKAN
             ? std::string(driver::read_vulkan_code(code).module)
             : code;
}

bool is_spirv(uint32_t format) {
  return format == TANDEM_IMAGE_SPIRV || format == TANDEM_IMAGE_VULKAN;
}

std::string readable_code(const image_view &image) {
  std::string code = plain_code(image);
  if (driver::is_ptx(image.header.format))
    return code;
  if (is_spirv(image.header.format))
    if (const std::optional<std::string> listing = disassemble_spirv(code))
      return *listing;
  return "// This code is binary; --extract writes it to a file.\n";
}

void print_json(const std::vector<image_view> &images, bool with_code) {
  auto list = nlohmann::ordered_json::array();
  for (const image_view &image : images) {
    list.push_back({{"kernel", image.kernel_name},
                    {"target", target_of(image)},
                    {"entry", driver::image_entry(image.header)},
                    {"code_bytes", image.header.code_bytes},
                    {"stored_bytes", image.header.stored_bytes},
                    {"local_bytes", image.header.static_local_bytes}});
    if (with_code)
      list.back()["code"] = readable_code(image);
  }
  std::cout << json_text(list) << '\n';
}

const char *file_extension(uint32_t format) {
  if (driver::is_ptx(format))
    return ".ptx";
  return is_spirv(format) ? ".spv" : ".hsaco";
}

// Files are numbered, since kernels may share a name.
void extract(const std::vector<image_view> &images, const std::filesystem::path &folder) {
  std::filesystem::create_directories(folder);
  size_t number = 0;
  for (const image_view &image : images) {
    std::string name = text(++number, "-", driver::image_entry(image.header), ".", target_of(image),
                            file_extension(image.header.format));
    std::ranges::replace(name, '/', '_');
    write_file(folder / path_of(name), plain_code(image));
  }
}

} // namespace

void inspect(const inspection &request) {
  const mapped_file file(path_of(request.file));
  std::vector<image_view> images = all_images(request.file, file.bytes());
  keep_matches(images, request);
  if (!request.folder.empty())
    extract(images, path_of(request.folder));
  if (request.as_json)
    print_json(images, request.prints_code);
  else if (!request.prints_code)
    print_list(images);
  else
    for (const image_view &image : images)
      std::cout << "// " << image.kernel_name << '\n' << readable_code(image);
}

} // namespace tandem::cli
