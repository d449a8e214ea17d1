#include "reporters/github/workflow_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include "reporters/text/printable.hpp"

namespace muster {
namespace {

// GitHub's runner compares text by its locale, which ignores characters such as the zero-width
// space. So a command is assumed to work with any such byte between its characters.
bool may_be_ignored(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return value < ' ' || value > '~';
}

void escape_bracket_commands(std::string_view line, std::string_view bracket, std::string& text) {
  int hashes = 0;
  for (const char c : line) {
    if (c == '[' && hashes >= 2) {
      text += bracket;
    } else {
      text += c;
    }
    if (!may_be_ignored(c)) hashes = c == '#' ? hashes + 1 : 0;
  }
}

void add_line(std::string_view line, std::string& text) {
  const std::size_t start = std::find_if(line.begin(), line.end(),
                                         [](char c) { return c != ' ' && !may_be_ignored(c); }) -
                            line.begin();
  const std::string_view rest = line.substr(start);
  text += line.substr(0, start);
  // Without a second pair of colons it is no command, and may well be C++, as in ::getpid().
  if (rest.starts_with(':') && std::count(rest.begin(), rest.end(), ':') >= 4 &&
      *std::find_if_not(rest.begin() + 1, rest.end(), may_be_ignored) == ':') {
    text += '\\';
  }
  escape_bracket_commands(rest, "\\[", text);
}

std::string percent_encoded(std::string_view text, std::string_view special) {
  std::string encoded;
  for (const char c : text) {
    if (special.find(c) == std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<int>(c));
    }
  }
  return encoded;
}

}  // namespace

std::string without_commands(std::string_view lines) {
  std::string text;
  text.reserve(lines.size());
  while (!lines.empty()) {
    const std::size_t length = std::min(lines.find('\n'), lines.size() - 1) + 1;
    add_line(lines.substr(0, length), text);
    lines.remove_prefix(length);
  }
  return text;
}

std::string harmless(std::string_view bytes) {
  return without_commands(printable(bytes, std::string_view::npos));
}

std::string harmless_filter(std::string_view filter) {
  std::string text;
  escape_bracket_commands(filter, "?", text);
  return text;
}

std::string json_without_commands(std::string_view json) {
  std::string text;
  escape_bracket_commands(json, "\\u005b", text);
  return text;
}

std::string workflow_command(std::string_view name, const Properties& properties,
                             std::string_view data) {
  std::string line(name);
  char separator = ' ';
  for (const auto& [key, value] : properties) {
    line += separator + key + "=" + percent_encoded(value, "%\r\n:,");
    separator = ',';
  }
  line += "::" + percent_encoded(data, "%\r\n");
  // Behind a prefix, such as that of `ctest --verbose`, the line is searched like any other.
  return "::" + without_commands(line) + "\n";
}

}  // namespace muster
