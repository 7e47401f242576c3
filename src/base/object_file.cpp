#include "base/object_file.hpp"

#include <ar.h>
#include <elf.h>
#include <link.h>

#include <charconv>
#include <span>
#include <stdexcept>

namespace tandem {
namespace {

using sections = std::vector<std::string_view>;

[[noreturn]] void report_damage() { throw std::runtime_error("it is damaged or cut short"); }

std::string_view part(std::string_view file, uint64_t offset, uint64_t count) {
  if (offset > file.size() || count > file.size() - offset)
    report_damage();
  return file.substr(offset, count);
}

template <class Record> Record record_at(std::string_view file, uint64_t offset) {
  return *read_record<Record>(part(file, offset, sizeof(Record)), 0);
}

bool is_elf(std::string_view file) {
  return file.starts_with(ELFMAG) && file.size() > EI_CLASS && file[EI_CLASS] == ELFCLASS64;
}

void search_elf(std::string_view file, std::string_view name, sections &found) {
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  if (header.e_shoff == 0)
    return;
  // Numbers that are too large for the header stand in the first section's entry.
  const auto first = record_at<Elf64_Shdr>(file, header.e_shoff);
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  const uint64_t names_index = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  const auto entry = [&](uint64_t index) {
    return record_at<Elf64_Shdr>(file.substr(header.e_shoff), index * sizeof(Elf64_Shdr));
  };
  const std::string_view names =
      part(file, entry(names_index).sh_offset, entry(names_index).sh_size);
  for (uint64_t index = 0; index < count; ++index) {
    const Elf64_Shdr section = entry(index);
    const std::string_view rest = part(names, section.sh_name, names.size() - section.sh_name);
    if (section.sh_type != SHT_NOBITS && rest.substr(0, rest.find('\0')) == name)
      found.push_back(part(file, section.sh_offset, section.sh_size));
  }
}

void search_archive(std::string_view file, std::string_view name, sections &found) {
  for (uint64_t offset = SARMAG; offset < file.size();) {
    const auto header = record_at<ar_hdr>(file, offset);
    uint64_t size = 0;
    if (std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size).ec !=
        std::errc())
      report_damage();
    if (const std::string_view member = part(file, offset + sizeof header, size); is_elf(member))
      search_elf(member, name, found);
    offset += sizeof header + size + size % 2;
  }
}

} // namespace

bool is_object_file(std::string_view file) { return is_elf(file) || file.starts_with(ARMAG); }

sections find_sections(std::string_view file, std::string_view name) {
  sections found;
  if (is_elf(file))
    search_elf(file, name, found);
  else if (file.starts_with(ARMAG))
    search_archive(file, name, found);
  return found;
}

std::optional<std::string_view> rest_of_segment(const void *address) {
  struct question {
    uintptr_t address;
    size_t bytes_left;
  } asked{reinterpret_cast<uintptr_t>(address), 0};
  const auto search = [](dl_phdr_info *library, size_t, void *data) {
    auto &[address, bytes_left] = *static_cast<question *>(data);
    for (const auto &segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const uintptr_t offset = address - library->dlpi_addr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && offset < segment.p_memsz) {
        bytes_left = segment.p_memsz - offset;
        return 1;
      }
    }
    return 0;
  };
  if (dl_iterate_phdr(search, &asked) == 0)
    return std::nullopt;
  return std::string_view(static_cast<const char *>(address), asked.bytes_left);
}

} // namespace tandem
