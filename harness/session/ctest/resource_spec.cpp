#include <nlohmann/json.hpp>

#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/files.hpp"

namespace muster {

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
