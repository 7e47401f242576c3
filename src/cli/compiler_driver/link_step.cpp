#include "cli/compiler_driver/link_step.hpp"

#include <tandem/abi/image.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <set>

#include <elf.h>

namespace tandem::cli {
namespace {

std::string read_bytes(std::istream &input, uint64_t offset, uint64_t count) {
  std::string bytes(count, '\0');
  input.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

template <class Record> Record read_record(std::istream &input, uint64_t offset) {
  Record record;
  std::memcpy(&record, read_bytes(input, offset, sizeof record).data(), sizeof record);
  return record;
}

// Empty if there is none, or if the file is no program.
std::string read_section(const std::filesystem::path &file, std::string_view name) {
  if (!std::filesystem::is_regular_file(file))
    return "";
  std::ifstream input(file, std::ios::binary);
  const auto header = read_record<Elf64_Ehdr>(input, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return "";
  const auto section = [&](uint64_t index) {
    return read_record<Elf64_Shdr>(input, header.e_shoff + index * header.e_shentsize);
  };
  const uint64_t names = section(header.e_shstrndx).sh_offset;
  const std::string wanted = std::string(name) + '\0';
  for (uint64_t index = 0; index < header.e_shnum; ++index)
    if (const Elf64_Shdr candidate = section(index);
        read_bytes(input, names + candidate.sh_name, wanted.size()) == wanted)
      return read_bytes(input, candidate.sh_offset, candidate.sh_size);
  return "";
}

// Empty unless some kernel awaits it.
std::set<std::string> awaited_bitcode(const std::filesystem::path &program) {
  const std::string section = read_section(program, "tandem_external");
  std::set<std::string> files;
  bool is_awaited = false;
  tandem_external_code header{};
  for (size_t at = 0; at + sizeof header <= section.size(); at += header.bitcode_bytes) {
    std::memcpy(&header, &section[at], sizeof header);
    at += sizeof header;
    files.insert(section.substr(at, header.bitcode_bytes));
    is_awaited |= header.kernel_count != 0;
  }
  return is_awaited ? files : std::set<std::string>();
}

class temporary_folder {
public:
  temporary_folder() : m_path(std::filesystem::temp_directory_path() / "tandem-XXXXXX") {
    if (!mkdtemp(m_path.data()))
      throw std::system_error(errno, std::generic_category(), "cannot make " + m_path);
  }
  temporary_folder(const temporary_folder &) = delete;
  temporary_folder &operator=(const temporary_folder &) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
  }

  std::string file(const std::string &name) const { return m_path + "/" + name; }

private:
  std::string m_path;
};

} // namespace

int link_program(const clang_command &command,
                 const std::function<int(const std::vector<std::string> &)> &run_clang) {
  // With an option such as --version clang writes nothing, and an earlier program must stay.
  std::error_code absent;
  const auto before = last_write_time(*command.program, absent);
  if (const int status = run_clang(command.arguments);
      status != 0 || last_write_time(*command.program, absent) == before)
    return status;
  const std::set<std::string> files = awaited_bitcode(*command.program);
  if (files.empty())
    return 0;
  std::filesystem::remove(*command.program); // a build tool must not take it for finished

  const temporary_folder folder;
  const std::string object = folder.file("kernels.o");
  std::vector<std::string> compile = command.plugin_arguments;
  compile.insert(compile.end(), {"-O2", "-fPIC", "-c", "-x", "c++", "/dev/null", "-o", object});
  for (const std::string &bitcode : files) {
    const std::string file = folder.file(std::to_string(compile.size()) + ".bc");
    if (!(std::ofstream(file, std::ios::binary) << bitcode << std::flush))
      throw std::system_error(errno, std::generic_category(), "cannot write " + file);
    compile.insert(compile.end(), {"-Xclang", "-mlink-bitcode-file", "-Xclang", file});
  }
  if (const int status = run_clang(compile); status != 0)
    return status;

  std::vector<std::string> relink = command.arguments;
  relink.insert(relink.begin(), {"-w", object}); // the first link has given the warnings
  return run_clang(relink);
}

} // namespace tandem::cli
