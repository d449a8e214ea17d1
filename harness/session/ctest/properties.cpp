#include "harness/session/ctest/properties.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/child.hpp"

namespace muster {
namespace {

using Value = std::optional<std::string>;

void set_variable(const std::string& name, const Value& value) {
  if (value) {
    ::setenv(name.c_str(), value->c_str(), 1);
  } else {
    ::unsetenv(name.c_str());
  }
}

/// The items of a CMake list, in which "\;" does not separate.
std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  for (const std::string& part : split(list, ';')) {
    if (items.empty() || !items.back().ends_with('\\')) {
      items.push_back(part);
    } else {
      items.back().back() = ';';
      items.back() += part;
    }
  }
  return items;
}

/// By an operation of ENVIRONMENT_MODIFICATION, as "path_list_prepend:/opt/lib".
Value modified(const Value& old, const Value& original, const std::string& change) {
  const std::string operation = change.substr(0, change.find(':'));
  std::string value = change.substr(change.find(':') + 1);
  if (operation == "unset") return std::nullopt;
  if (operation == "reset") return original;
  if (operation == "set" || old.value_or("").empty()) return value;
  const char* separator = operation.starts_with("path")    ? ":"
                          : operation.starts_with("cmake") ? ";"
                                                           : "";
  return operation.ends_with("prepend") ? value + separator + *old : *old + separator + value;
}

}  // namespace

void run_as_entry(const std::vector<std::string>& words) {
  std::vector<std::string> command = {"muster"};
  std::map<std::string, std::vector<std::string>> lists;
  std::size_t at = 0;
  for (; at < words.size() && words[at] != "--"; ++at) {
    const std::string name = words[at].substr(0, words[at].find('='));
    const std::string value = words[at].substr(words[at].find('=') + 1);
    for (std::string& item : items_of(value)) lists[name].push_back(std::move(item));
    if (name == "WORKING_DIRECTORY" && !value.empty() && ::chdir(value.c_str()) != 0)
      throw UsageError("cannot enter " + value + ": " + last_error());
  }
  command.insert(command.end(), words.begin() + std::min(at + 1, words.size()), words.end());
  // Another test may yet make the files from which this program takes its tests.
  if (lists.contains("FIXTURES_REQUIRED") || lists.contains("DEPENDS"))
    command.insert(command.begin() + std::min<std::size_t>(2, command.size()), "--relist");

  for (const std::string& item : lists["ENVIRONMENT"]) {
    const std::size_t equals = item.find('=');
    set_variable(item.substr(0, equals),
                 equals == std::string::npos ? Value() : item.substr(equals + 1));
  }
  std::map<std::string, Value> originals;
  for (const std::string& item : lists["ENVIRONMENT_MODIFICATION"]) {
    const std::string name = item.substr(0, item.find('='));
    const Value old = variable(name.c_str());
    const Value& original = originals.try_emplace(name, old).first->second;
    set_variable(name, modified(old, original, item.substr(item.find('=') + 1)));
  }
  become(command, own_executable());
  throw MachineError("cannot start muster again: " + last_error());
}

}  // namespace muster
