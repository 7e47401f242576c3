#include "base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace tandem {
namespace {

[[noreturn]] void fail(int code, const char *action, const std::filesystem::path &file) {
  throw std::system_error(code, std::generic_category(), action + file.string());
}

} // namespace

mapped_file::mapped_file(const std::filesystem::path &file) {
  std::error_code problem;
  m_size = std::filesystem::file_size(file, problem);
  if (problem)
    fail(problem.value(), "cannot read ", file);
  if (m_size == 0)
    return;
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    fail(errno, "cannot read ", file);
  m_address = mmap(nullptr, m_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int code = errno;
  close(descriptor);
  if (m_address == MAP_FAILED)
    fail(code, "cannot read ", file);
}

mapped_file::~mapped_file() {
  if (m_address)
    munmap(m_address, m_size);
}

void write_file(const std::filesystem::path &file, std::string_view bytes, write_mode mode) {
  std::ofstream stream(file, std::ios::binary |
                                 (mode == write_mode::append ? std::ios::app : std::ios::trunc));
  if (!(stream << bytes).flush())
    fail(errno, "cannot write ", file);
}

shared_log::shared_log(const std::filesystem::path &file, std::string_view opening)
    : m_descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (m_descriptor < 0)
    fail(errno, "cannot write ", file);
  flock(m_descriptor, LOCK_EX); // of processes that start together, one opens the log
  if (lseek(m_descriptor, 0, SEEK_END) <= 0)
    append(opening);
  flock(m_descriptor, LOCK_UN);
}

shared_log::~shared_log() { close(m_descriptor); }

bool shared_log::append(std::string_view record) const noexcept {
  return write(m_descriptor, record.data(), record.size()) == std::ssize(record);
}

temporary_folder::temporary_folder()
    : m_path(std::filesystem::temp_directory_path() / "tandem-XXXXXX") {
  if (!mkdtemp(m_path.data()))
    fail(errno, "cannot make ", m_path);
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(m_path, ignored);
}

bool is_terminal(std::FILE *stream) { return isatty(fileno(stream)) != 0; }

} // namespace tandem
