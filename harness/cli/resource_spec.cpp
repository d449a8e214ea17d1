#include <nlohmann/json.hpp>

#include "harness/cli/subcommands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

int resource_spec(const Options& options) {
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

}  // namespace

const Subcommand resource_spec_subcommand = {
    "resource-spec",
    "Write the file through which ctest -j gives each entry GPUs of its own",
    nullptr,
    "Example:\n"
    "  muster resource-spec -o gpus.json && ctest -j 8 --resource-spec-file $PWD/gpus.json",
    machine_options | output_file_option,
    resource_spec};

}  // namespace muster
