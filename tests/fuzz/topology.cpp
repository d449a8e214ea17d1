#include <algorithm>
#include <cstddef>
#include <optional>

#include "core/model/error.hpp"
#include "harness/topology/describe.hpp"
#include "harness/topology/saved.hpp"
#include "tests/fuzz/targets.hpp"

namespace muster::fuzz {
namespace {

/// As nvidia-smi would print it.
std::string matrix_of(const Machine& machine) {
  std::string header;
  std::string rows;
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    header += "\tGPU" + std::to_string(a);
    rows += "GPU" + std::to_string(a);
    for (std::size_t b = 0; b < machine.gpus.size(); ++b) {
      rows += a == b ? "\t X " : machine.links[a][b].nvlink ? "\tNV4" : "\tSYS";
    }
    rows += "\t0-7\n";
  }
  return header + "\tCPU Affinity\n" + rows;
}

void check_links(const Machine& machine) {
  const std::size_t count = machine.gpus.size();
  require(count > 0 && machine.links.size() == count, "a matrix has GPUs, and a row for each");
  for (std::size_t a = 0; a < count; ++a) {
    require(machine.gpus[a].index == static_cast<int>(a), "GPUs are numbered by their rows");
    require(machine.links[a].size() == count, "the matrix is square");
    require(!machine.links[a][a].nvlink, "no GPU is linked to itself");
    for (std::size_t b = 0; b < a; ++b) {
      require(machine.links[a][b].nvlink == machine.links[b][a].nvlink, "links are symmetric");
    }
  }
}

void check_visible_devices(std::string_view bytes, const Machine& all) {
  const int last = all.gpus.back().index;
  if (last == 0) return;
  const Machine two = parse_topology(bytes, "t", std::to_string(last) + ",0");
  require(two.gpus.size() == 2 && two.gpus[0].index == last &&
              two.links[0][1].nvlink == all.links[last][0].nvlink,
          "visible GPUs keep their numbers and links");
}

}  // namespace

bool topology(std::string_view bytes) {
  Machine machine;
  try {
    machine = parse_topology(bytes, "t", std::nullopt);
  } catch (const UsageError& error) {
    const std::string_view message = error.what();
    require(message.starts_with("t:"), "a refusal names the file");
    require(message.size() < 500, "a refusal is short");
    require(std::all_of(message.begin(), message.end(), [](char c) { return c >= ' ' && c < 127; }),
            "a refusal is one line of plain text");
    return false;
  }
  check_links(machine);
  check_visible_devices(bytes, machine);
  const Machine again = parse_topology(matrix_of(machine), "t", std::nullopt);
  require(topology_json(again) == topology_json(machine) &&
              topology_text(again) == topology_text(machine),
          "a clean copy of the matrix gives the same machine");
  return true;
}

}  // namespace muster::fuzz
