#include "base/programs.hpp"

#include "base/system.hpp"
#include "base/windows/win32.hpp"

#include <shellapi.h>

#include <algorithm>

namespace tandem {
namespace {

// The console outlives this process, and other programs expect its code page as it was.
UINT users_code_page = 0;

void restore_code_page() {
  std::fflush(nullptr);
  SetConsoleOutputCP(users_code_page);
}

bool is_ascii(const std::wstring &name) {
  return std::ranges::all_of(name, [](wchar_t code) { return code < 0x80; });
}

// The console sends Ctrl+C and Ctrl+Break to the program too, which decides what they mean.
BOOL WINAPI leave_to_program(DWORD event) {
  return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

} // namespace

// Those of `main` have lost the letters that the user's code page lacks.
std::vector<std::string> take_arguments(int, char **) {
  users_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit(restore_code_page);
  int count = 0;
  wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int index = 1; index < count; ++index)
    arguments.push_back(win32::narrow(words[index]));
  LocalFree(static_cast<void *>(words));
  return arguments;
}

std::filesystem::path installed_library(const std::string &name) {
  return executable_path().replace_filename(name + ".dll");
}

std::optional<std::filesystem::path> installed_preload_library() { return std::nullopt; }

// A volume may keep no short names. PATH then serves, as Windows itself reads that.
std::string library_name_for_programs(const std::filesystem::path &library) {
  const std::filesystem::path folder = library.parent_path();
  if (is_ascii(folder))
    return library.string();
  const std::wstring short_name = win32::read_text(
      [&](wchar_t *name, DWORD size) { return GetShortPathNameW(folder.c_str(), name, size); });
  if (!short_name.empty() && is_ascii(short_name))
    return (short_name / library.filename()).string();
  set_environment_variable("PATH",
                           folder.string() + ";" + environment_variable("PATH").value_or(""));
  return library.filename().string();
}

void tune_heaps_of_programs() {}

void preload_into_programs(const std::filesystem::path &) {}

void ignore_broken_pipes() {}

// NOLINTNEXTLINE(performance-unnecessary-value-param): Linux needs its own copy
program_end watch_program(std::vector<std::string> words, standard_output output,
                          const std::function<bool()> &look) {
  constexpr DWORD between_looks = 250;
  SetConsoleCtrlHandler(leave_to_program, TRUE);
  restore_code_page();
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  const win32::handle program = win32::start_program(
      words, output == standard_output::shared ? GetStdHandle(STD_OUTPUT_HANDLE) : errors, errors);
  while (WaitForSingleObject(program.get(), look() ? between_looks : INFINITE) == WAIT_TIMEOUT) {
  }
  SetConsoleOutputCP(CP_UTF8);
  SetConsoleCtrlHandler(leave_to_program, FALSE);
  DWORD status = EXIT_FAILURE;
  GetExitCodeProcess(program.get(), &status);
  return {static_cast<int>(status), 0};
}

void end_like(program_end end) { std::exit(end.status); }

void replace_process(std::vector<std::string> words) { std::exit(run_program(std::move(words))); }

} // namespace tandem
