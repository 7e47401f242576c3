#include "cli/command/completion.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace tandem::cli {
namespace {

// In a way that all three shells read.
std::string quote(const std::string &words) {
  std::string result = "'";
  for (const char character : words)
    result += character == '\'' ? std::string(R"('\'')") : std::string(1, character);
  return result + "'";
}

bool is_option(const completion &item) { return item.word.starts_with('-'); }

// The arms of a `case` over "POSITION:SUBCOMMAND:WORD", each of which sets the array `offers`.
// A subcommand that takes nothing but options leaves other words to be completed as files.
std::string case_arms(const completion &program, int first_position, bool with_help) {
  std::string arms;
  const auto add = [&](const std::string &pattern, const completion &command) {
    arms += text("    ", pattern, ") offers=(");
    for (const completion &item : command.next)
      arms += text(" ", quote(with_help ? text(item.word, ":", item.help) : item.word));
    arms += " ) ;;\n";
  };
  add(text(first_position, ":*"), program);
  for (const completion &command : program.next)
    if (!is_option(command))
      add(text("*:", command.word, std::ranges::all_of(command.next, is_option) ? ":-*" : ":*"),
          command);
  return arms;
}

std::string bash_script(const completion &program) {
  return text(R"sh(_tandem() {
  local offers=() index
  for ((index = 2; index < COMP_CWORD; ++index)); do
    if [[ ${COMP_WORDS[index]} == -- ]]; then
      declare -F _command_offset >/dev/null && _command_offset $((index + 1))
      return
    fi
  done
  case $COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD]} in
)sh",
              case_arms(program, 1, false), R"sh(  esac
  mapfile -t COMPREPLY < <(compgen -W "${offers[*]}" -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -o default -F _tandem tandem
)sh");
}

std::string zsh_script(const completion &program) {
  return text(R"sh(#compdef tandem
_tandem() {
  local offers=() dashes=${words[(i)--]}
  if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
  fi
  case $CURRENT:${words[2]}:${words[CURRENT]} in
)sh",
              case_arms(program, 2, true), R"sh(  esac
  _describe tandem offers || _files
}
if [[ ${funcstack[1]} == _tandem ]]; then _tandem; else compdef _tandem tandem; fi
)sh");
}

std::string fish_script(const completion &program) {
  std::string script;
  const auto add = [&](const std::string &condition, const completion &item) {
    script += text("complete -c tandem -n ", quote(condition),
                   is_option(item) ? " -l " + item.word.substr(2) : " -f -a " + item.word, " -d ",
                   quote(item.help), "\n");
  };
  for (const completion &command : program.next) {
    add("__fish_use_subcommand", command);
    for (const completion &item : command.next)
      add("__fish_seen_subcommand_from " + command.word, item);
  }
  return script;
}

} // namespace

std::string completion_script(const std::string &shell, const completion &program) {
  if (shell == "bash")
    return bash_script(program);
  return shell == "zsh" ? zsh_script(program) : fish_script(program);
}

} // namespace tandem::cli
