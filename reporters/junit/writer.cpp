#include "reporters/junit/writer.hpp"

#include <cstddef>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/model/verdict.hpp"
#include "core/text/phrases.hpp"
#include "reporters/junit/case.hpp"
#include "reporters/junit/document.hpp"
#include "reporters/junit/properties.hpp"
#include "reporters/text/across_ranks.hpp"
#include "reporters/text/bounded.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr const char* own_suite = "muster";

std::string suite_name(const CaseInfo& info) {
  if (!info.suite.empty()) return info.suite;
  return info.id.binary.empty() ? own_suite : info.id.binary;
}

JunitResult result_of(const RankResult& result) {
  return {result.outcome, result.excused, type_of(result), case_message(result)};
}

JunitResult result_of(const CaseResult& result) {
  return {result.outcome, result.excused, std::string(name_of(result.outcome)),
          case_message(result)};
}

template <typename Result>
JunitCase junit_case(CaseInfo info, const Result& result, const std::vector<Result>& earlier,
                     Properties properties) {
  JunitCase entry{std::move(info), result.duration, result_of(result), {}, std::move(properties)};
  for (const Result& attempt : earlier) entry.earlier.push_back(result_of(attempt));
  return entry;
}

bool share_a_suite(const CaseInfo& a, const CaseInfo& b) {
  return std::tie(a.suite, a.id.binary, a.id.world_size, a.id.repeat) ==
         std::tie(b.suite, b.id.binary, b.id.world_size, b.id.repeat);
}

/// An <error> entry, so that CI servers show a rank whose report could not be read as failed.
JunitCase unreadable_case(const RankReport& report) {
  const RankResult result{.cause = printable(report.unreadable)};
  return junit_case({.id = {.name = "(report)"}}, result, {}, {});
}

/// A time from shared GPUs has a name of its own, so that no trend mixes the two kinds.
void add_medians(const CaseResult& result, Properties& properties) {
  if (result.measurements().empty()) return;
  for (const MeasurementRecord& record : result.measurements()) {
    properties.emplace_back(
        record.name + (record.shared ? ".median_seconds_on_shared_gpu" : ".median_seconds"),
        decimal(record.median));
  }
  properties = bounded(properties);
}

/// JUnit has no outcome for a failure that does not count, and CI servers fail a job on any other.
void mark_quarantine(const CaseResult& result, JunitCase& entry) {
  if (entry.info.quarantined_until.empty()) return;
  entry.properties.emplace_back("quarantined_until", entry.info.quarantined_until);
  if (!is_quarantined_failure(result)) return;
  entry.result.outcome = Outcome::skipped;
  entry.result.type += ", quarantined";
}

/// CI servers group cases by class, and pytest's node ids hold theirs.
void take_class_from_node_id(CaseInfo& info) {
  std::string& name = info.id.name;
  if (!info.suite.empty() || name.find(".py::") == std::string::npos) return;
  const std::size_t end = name.rfind("::", name.find('[', name.find("::")));
  info.suite = name.substr(0, end);
  name.replace(end, 2, ".");
}

/// GitLab shows only one of the cases that share a class and a name.
class DistinctNames {
 public:
  explicit DistinctNames(std::size_t cases) { uses_.reserve(cases); }

  void rename(CaseInfo& info) {
    const std::string repeat = repeat_suffix(info.id.repeat);
    std::string name = (info.suite.empty() ? "" : info.suite + ".") + junit_name(info);
    const auto claim = [&] { return uses_.try_emplace(name + repeat, Use{info.id.binary}); };
    for (auto place = claim(); !place.second; place = claim()) {
      Use& use = place.first->second;
      const bool binary_tells = use.binary != info.id.binary && !info.id.binary.empty();
      name += " (" + (binary_tells ? info.id.binary : std::to_string(++use.count)) + ")";
    }
    info.id.name = name + repeat;
    info.sized = false;  // the name has its size by now
  }

 private:
  struct Use {
    std::string binary;  ///< of the case that has the name
    int count = 1;
  };
  std::unordered_map<std::string, Use> uses_;
};

/// Merged suites are named after their class. Another tool's suite, such as pytest's, may have a
/// name that no class has. It then gets an empty suite for its properties.
void add_foreign_properties(const Report& report, std::vector<JunitSuite>& suites) {
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < suites.size(); ++i) places.try_emplace(suites[i].name, i);
  for (const auto& [name, by_rank] : report.suite_properties) {
    const auto [place, is_new] = places.try_emplace(printable_line(name), suites.size());
    if (is_new) suites.push_back({place->first});
    for (auto& property : across_ranks(by_rank)) {
      suites[place->second].properties.push_back(std::move(property));
    }
  }
}

}  // namespace

std::string rank_junit(const RankReport& report, bool strict) {
  // The whole policy is stated once, and the rank by every suite.
  const RankReport rank_only{.rank = report.rank, .rank_count = report.rank_count};
  std::vector<JunitSuite> suites;
  const auto open_suite = [&](const CaseInfo& info) {
    Properties properties;
    add_rank_properties(suites.empty() ? report : rank_only, properties);
    add_suite_properties(info.id, properties);
    suites.push_back({suite_name(info), std::move(properties)});
  };

  // Only neighbours share a suite, so that the file keeps the run's order.
  for (const RankCase& raw : report.cases) {
    RankCase entry{bounded(raw.info), bounded(raw.result)};
    if (suites.empty() || !share_a_suite(suites.back().cases.back().info, entry.info)) {
      open_suite(entry.info);
    }
    JunitSuite& suite = suites.back();
    add_case_properties(suite.cases.size(), entry, suite.properties);
    suite.cases.push_back(junit_case(std::move(entry.info), entry.result, entry.result.earlier,
                                     entry.result.properties));
  }
  if (suites.empty() || !report.unreadable.empty()) open_suite({});
  if (!report.unreadable.empty()) suites.back().cases.push_back(unreadable_case(report));
  return junit_document(suites, "", strict);
}

std::string merged_junit(const Report& report, bool strict) {
  std::vector<JunitSuite> suites;
  std::map<std::tuple<std::string, std::string, int>, std::size_t> places;
  DistinctNames names(report.cases.size());
  for (const CaseResult& result : report.cases) {
    JunitCase entry =
        junit_case(bounded(result.info), result, earlier_attempts(result), properties_of(result));
    take_class_from_node_id(entry.info);
    names.rename(entry.info);
    add_medians(result, entry.properties);
    mark_quarantine(result, entry);
    if (result.info.passed_repeats > 0)
      entry.properties.emplace_back("passed_repeats", std::to_string(result.info.passed_repeats));
    constexpr std::size_t most_hosts = 128;
    if (std::string hosts = hosts_of(result, most_hosts); !hosts.empty())
      entry.properties.emplace_back("rank_hosts", std::move(hosts));
    const CaseId& id = entry.info.id;
    const auto [place, is_new] =
        places.try_emplace({id.binary, entry.info.suite, id.repeat}, suites.size());
    if (is_new) {
      suites.push_back({suite_name(entry.info)});
      add_suite_properties({.binary = id.binary, .repeat = id.repeat}, suites.back().properties);
    }
    JunitSuite& suite = suites[place->second];
    if (strict) {
      for (const auto& [name, value] : entry.properties) {
        suite.properties.emplace_back(junit_name(entry.info) + "." + name, value);
      }
    }
    suite.cases.push_back(std::move(entry));
  }
  add_foreign_properties(report, suites);
  if (const std::string scope = scope_of(report.manifest); !scope.empty())
    suites.push_back({.name = own_suite, .properties = {{"muster.covers", scope}}});
  if (!report.problems.empty()) {
    suites.push_back({.name = own_suite,
                      .properties = {{"muster.verdict", std::string(name_of(report.verdict))}},
                      .errors = printable(join(report.problems, "\n"))});
  }
  return junit_document(suites, printable_line(report.manifest.started), strict);
}

}  // namespace muster
