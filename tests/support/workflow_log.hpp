#pragma once

// Reads a step's output by the rules of GitHub's runner. It shares no code with what it checks, and
// takes any name for a command's.

#include <algorithm>
#include <map>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace muster::testing_support {

struct Command {
  std::string name;
  std::map<std::string, std::string> properties;
  std::string data;
};

inline void PrintTo(const Command& command, std::ostream* out) {
  *out << command.name << ": " << command.data;
}

inline std::string percent_decoded(const std::string& text, bool is_property) {
  std::map<std::string, char> codes = {{"%0D", '\r'}, {"%0A", '\n'}, {"%25", '%'}};
  if (is_property) codes.insert({{"%3A", ':'}, {"%2C", ','}});
  std::string plain;
  for (std::size_t at = 0; at < text.size();) {
    const auto code = codes.find(text.substr(at, 3));
    plain += code == codes.end() ? text[at] : code->second;
    at += code == codes.end() ? 1 : 3;
  }
  return plain;
}

/// A command of the old form has the name "##", and its whole line as data.
inline std::vector<Command> commands_in(std::string output) {
  std::replace(output.begin(), output.end(), '\r', '\n');
  for (const std::string unseen : {"\u200B", "\u00AD", "\x1B"}) {
    for (std::size_t at = 0; (at = output.find(unseen, at)) != std::string::npos;)
      output.erase(at, unseen.size());
  }
  std::vector<Command> commands;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.find("##[") != std::string::npos) commands.push_back({"##", {}, line});
    const std::size_t end = line.find("::", 2);
    if (!line.starts_with("::") || end == std::string::npos) continue;
    Command command{.data = percent_decoded(line.substr(end + 2), false)};
    std::istringstream head(line.substr(2, end - 2));
    head >> command.name >> std::ws;
    for (std::string key, value; std::getline(head, key, '=') && std::getline(head, value, ',');)
      command.properties[key] = percent_decoded(value, true);
    commands.push_back(command);
  }
  return commands;
}

/// Each command as "error a.cu:48", or as its name alone if it has no file.
inline std::vector<std::string> marks_in(const std::string& output) {
  std::vector<std::string> marks;
  for (Command& command : commands_in(output)) {
    std::string mark = command.name;
    if (command.properties.contains("file")) mark += " " + command.properties["file"];
    if (command.properties.contains("line")) mark += ":" + command.properties["line"];
    marks.push_back(mark);
  }
  return marks;
}

}  // namespace muster::testing_support
