#include "compiler/frontend/leading_include.hpp"

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Inclusions/StandardLibrary.h>

namespace tandem::compiler {
namespace {

using namespace clang;

// The words of the directives that a text starts with, one directive at a time.
class directive_reader {
public:
  directive_reader(StringRef text, const LangOptions &language)
      : m_lexer({}, language, text.begin(), text.begin(), text.end()) {
    m_lexer.LexFromRawLexer(m_token);
  }

  /// Empty if something else comes next.
  SmallVector<StringRef> next() {
    SmallVector<StringRef> words;
    if (m_token.isNot(tok::hash))
      return words;
    for (m_lexer.LexFromRawLexer(m_token); m_token.isNot(tok::eof) && !m_token.isAtStartOfLine();
         m_lexer.LexFromRawLexer(m_token))
      words.emplace_back(m_lexer.getBufferLocation() - m_token.getLength(), m_token.getLength());
    return words;
  }

private:
  Lexer m_lexer;
  Token m_token{};
};

class include_follower {
public:
  explicit include_follower(Preprocessor &preprocessor) : m_preprocessor(preprocessor) {}

  bool leads_to_sycl(FileEntryRef file) {
    const auto text = m_preprocessor.getSourceManager().getMemoryBufferForFileOrNone(file);
    if (!text || !m_visited.insert(file).second)
      return false;
    directive_reader reader(text->getBuffer(), m_preprocessor.getLangOpts());
    SmallVector<StringRef> words = reader.next();
    if (words.size() == 2 && words[0] == "ifndef") {
      const SmallVector<StringRef> definition{"define", words[1]};
      words = reader.next();
      if (words != definition || llvm::is_contained(m_macros, words[1]))
        return false;
    }
    for (; words.size() >= 2; words = reader.next()) {
      if (words[0] == "define") {
        m_macros.push_back(words[1].str());
      } else if (words[0] == "include") {
        const StringRef spelling(words[1].begin(), words.back().end() - words[1].begin());
        if (spelling == "<sycl/sycl.hpp>")
          return true;
        const OptionalFileEntryRef header = find(spelling, file);
        if (!header)
          return false;
        if (!is_standard(spelling, *header))
          return leads_to_sycl(*header);
      } else if (words[0] != "pragma" || words[1] != "once") {
        return false;
      }
    }
    return false;
  }

  const std::vector<std::string> &macros() const { return m_macros; }

private:
  OptionalFileEntryRef find(StringRef spelling, FileEntryRef includer) {
    if (spelling.size() < 3 || !llvm::is_contained({'<', '"'}, spelling.front()))
      return std::nullopt;
    HeaderSearch &search = m_preprocessor.getHeaderSearchInfo();
    search.getFileInfo(includer); // the search needs this record, which the main file lacks so far
    return search.LookupFile(spelling.drop_front().drop_back(), {}, spelling.front() == '<',
                             nullptr, nullptr, {{includer, includer.getDir()}}, nullptr, nullptr,
                             nullptr, nullptr, nullptr, nullptr);
  }

  // The standard lets these come in any order.
  bool is_standard(StringRef spelling, FileEntryRef header) {
    return tooling::stdlib::Header::named(spelling) &&
           SrcMgr::isSystem(m_preprocessor.getHeaderSearchInfo().getFileDirFlavor(header));
  }

  Preprocessor &m_preprocessor;
  llvm::DenseSet<FileEntryRef> m_visited;
  std::vector<std::string> m_macros;
};

} // namespace

std::optional<std::vector<std::string>> macros_before_sycl(Preprocessor &preprocessor) {
  const SourceManager &sources = preprocessor.getSourceManager();
  const OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getMainFileID());
  include_follower follower(preprocessor);
  if (!file || !follower.leads_to_sycl(*file))
    return std::nullopt;
  return follower.macros();
}

} // namespace tandem::compiler
