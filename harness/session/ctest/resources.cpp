
#include "harness/session/ctest/resources.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

/// Each variable reads "id:0,slots:1;id:3,slots:1". An id repeats where a GPU has several slots.
std::set<int> allotted_positions(int visible) {
  std::set<int> positions;
  const int groups =
      parse_number<int>(variable("CTEST_RESOURCE_GROUP_COUNT").value_or("")).value_or(0);
  for (int group = 0; group < std::min(groups, largest_world); ++group) {
    const std::string name = "CTEST_RESOURCE_GROUP_" + std::to_string(group) + "_GPUS";
    const std::string value = variable(name.c_str()).value_or("");
    for (const std::string& item : split(value, ';')) {
      const std::string id = item.substr(0, item.find(','));
      const int position =
          id.starts_with("id:") ? parse_number<int>(id.substr(3)).value_or(-1) : -1;
      if (position < 0 || position >= visible) {
        throw UsageError(name + "=" + shell_quote(value) + " names none of the " +
                         counted(visible, "GPU") +
                         " here, which count from 0. muster resource-spec writes a file that fits");
      }
      positions.insert(position);
    }
  }
  return positions;
}

}  // namespace

Machine allotted_part(Machine machine) {
  const std::set<int> positions = allotted_positions(static_cast<int>(machine.gpus.size()));
  if (positions.empty()) return machine;
  Machine part = machine;
  part.gpus.clear();
  part.links.clear();
  for (const int from : positions) {
    part.gpus.push_back(machine.gpus[from]);
    auto& row = part.links.emplace_back();
    for (const int to : positions) row.push_back(machine.links[from][to]);
  }
  return part;
}

int write_resource_spec(const Options& options) {
  using Json = nlohmann::ordered_json;
  const Machine machine = whole_machine(options);
  Json resources = Json::object();
  for (std::size_t position = 0; position < machine.gpus.size(); ++position)
    resources["gpus"].push_back({{"id", std::to_string(position)}, {"slots", 1}});
  const Json spec = {{"version", {{"major", 1}, {"minor", 0}}},
                     {"local", Json::array({resources})}};
  if (options.output_file) {
    write_file(*options.output_file, spec.dump(2) + "\n");
  } else {
    print(spec.dump(2) + "\n");
  }
  return 0;
}

}  // namespace muster
