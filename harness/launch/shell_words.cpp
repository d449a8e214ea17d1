#include "harness/launch/shell_words.hpp"

#include <utility>

#include "core/model/error.hpp"

namespace muster {

std::vector<std::string> read_words(const std::string& text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && std::string_view(" \t\r\n").find(c) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes =
        c == '\\' && at + 1 < text.size() &&
        (quote == 0 ||
         (quote == '"' && std::string_view("\"\\$`").find(text[at + 1]) != std::string_view::npos));
    if (escapes) {
      words.back() += text[++at];
    } else if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw UsageError("expected each quote to be closed, not '" + text + "'");
  return words;
}

}  // namespace muster
