#include "harness/launch/shell_words.hpp"

#include <boost/spirit/home/x3.hpp>

#include "core/model/error.hpp"

namespace muster {

std::vector<std::string> read_words(const std::string& text) {
  namespace x3 = boost::spirit::x3;
  using x3::char_;
  const auto single_quoted = '\'' >> *~char_('\'') >> '\'';
  const auto double_quoted = '"' >> *(('\\' >> char_("\"\\$`")) | ~char_('"')) >> '"';
  const auto unquoted = ('\\' >> char_) | ~char_(" \t\r\n'\"");
  const auto word = x3::rule<struct ShellWord, std::string>() =
      x3::lexeme[+(single_quoted | double_quoted | unquoted)];

  std::vector<std::string> words;
  if (!x3::phrase_parse(text.begin(), text.end(), *word >> x3::eoi, char_(" \t\r\n"), words))
    throw UsageError("expected each quote to be closed, not '" + text + "'");
  return words;
}

}  // namespace muster
