#include "harness/gate/comparison.hpp"

#include <algorithm>
#include <set>

#include "core/stats/regression.hpp"

namespace muster {
namespace {

using Kind = Finding::Kind;

/// Two processes that run the same code can differ by nearly this share.
constexpr double noise_of_one_process = 0.2;

Finding judge(const Timing& before, const Timing& now, double tolerance) {
  const Standing standing =
      stats::stand(before.medians, now.medians, now.tolerance.value_or(tolerance) / 100);
  const bool is_lone = before.medians.size() == 1 || now.medians.size() == 1;
  const Kind kind = standing.kind == Standing::Kind::faster             ? Kind::faster
                    : standing.kind != Standing::Kind::slower           ? Kind::same
                    : is_lone && standing.change < noise_of_one_process ? Kind::unsure
                                                                        : Kind::slower;
  return {.kind = kind, .standing = standing};
}

/// Whether `now` has the key's test as some entry of `base` does.
bool has_test_at_some_size(const Baseline& base, const Baseline& now, const BaselineKey& key) {
  const auto entries = entries_of_test(now, key);
  return std::any_of(entries.begin(), entries.end(),
                     [&](const auto* entry) { return !timings_for(base, entry->first).empty(); });
}

}  // namespace

std::vector<Finding> compare_baselines(const Baseline& base, const Baseline& now, bool now_is_a_run,
                                       double tolerance) {
  std::vector<Finding> findings;
  std::set<BaselineKey> machines;
  for (const auto& [key, timings] : now) {
    machines.insert({.gpu = key.gpu, .processor = key.processor});
    const Timings before = timings_for(base, key);
    for (const auto& [name, timing] : timings) {
      Finding& finding = findings.emplace_back(
          before.contains(name) ? judge(before.at(name), timing, tolerance) : Finding{Kind::added});
      finding.key = key;
      finding.measurement = name;
    }
  }
  const bool knows_processors = std::any_of(machines.begin(), machines.end(),
                                            [](const auto& one) { return !one.processor.empty(); });
  for (const auto& [key, timings] : base) {
    const auto is_its_machine = [&, &key = key](const BaselineKey& machine) {
      return key.is_same_machine(machine) &&
             (key.processor.empty() || !knows_processors || !machine.processor.empty());
    };
    const auto tried = entries_of_test(now, key);
    const bool ran = std::any_of(tried.begin(), tried.end(), [&key = key](const auto* entry) {
      return entry->first.fits(key);
    });
    const bool is_accounted = has_test_at_some_size(base, now, key);
    // A test that ran only on other hardware was compared with nothing.
    const bool is_expected = std::any_of(machines.begin(), machines.end(), is_its_machine)
                                 ? ran || !now_is_a_run || !is_accounted
                                 : !tried.empty() && !is_accounted;
    if (!is_expected) continue;
    const Timings measured = timings_for(now, key);
    for (const auto& [name, timing] : timings) {
      if (!measured.contains(name)) findings.push_back({Kind::missing, key, name});
    }
  }
  return findings;
}

}  // namespace muster
