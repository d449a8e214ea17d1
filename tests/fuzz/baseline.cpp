#include "harness/gate/baseline.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/error.hpp"
#include "core/stats/regression.hpp"
#include "harness/gate/baseline_file.hpp"
#include "reporters/text/printable.hpp"
#include "tests/fuzz/targets.hpp"

namespace muster::fuzz {
namespace {

/// A NaN or an infinity here would let every slowdown through.
void check_gates(const Timing& timing) {
  require(!timing.medians.empty(), "a measurement has a median");
  const Standing same = stats::stand(timing.medians, timing.medians, 0.05);
  require(same.kind == Standing::Kind::unchanged && same.change == 0 && std::isfinite(same.allowed),
          "a baseline agrees with itself");
  const double slowest = *std::max_element(timing.medians.begin(), timing.medians.end());
  const double far_beyond = slowest * (1 + same.allowed) * 100;
  require(stats::stand(timing.medians, {far_beyond}, 0.05).kind == Standing::Kind::slower,
          "a time far beyond what is allowed is slower");
}

bool are_alike(Timing read, const Timing& saved) {
  std::sort(read.medians.begin(), read.medians.end());
  const auto to_five_digits = [](double a, double b) { return std::abs(a - b) <= a * 1e-4; };
  return read.tolerance == saved.tolerance &&
         std::equal(read.medians.begin(), read.medians.end(), saved.medians.begin(),
                    saved.medians.end(), to_five_digits);
}

}  // namespace

bool baseline(std::string_view bytes) {
  Baseline read;
  try {
    read = parse_baseline(bytes, "b.json");
  } catch (const UsageError& error) {
    const std::string message = error.what();
    require(message.find("b.json") != std::string::npos, "a refusal names the file");
    require(message == printable_line(message), "a refusal is one short line of plain text");
    return false;
  }
  const Baseline saved = parse_baseline(baseline_json(read), "saved");
  require(saved.size() == read.size(), "saving keeps every test");
  for (const auto& [where, timings] : read) {
    require(where.world_size > 0, "a test has ranks");
    require(saved.contains(where) && saved.at(where).size() == timings.size(),
            "saving keeps a test's name and hardware");
    for (const auto& [name, timing] : timings) {
      check_gates(timing);
      require(saved.at(where).contains(name) && are_alike(timing, saved.at(where).at(name)),
              "saving keeps a measurement");
    }
  }
  return true;
}

}  // namespace muster::fuzz
