// --rerun-failed.

#include <algorithm>
#include <map>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/session/suites.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// As a journal spells it.
std::string as_stored(const std::string& name) { return printable(name, std::string::npos); }

std::set<std::string> names_of(const Suite& suite) {
  std::set<std::string> names;
  for (const std::string& name : program_names(suite.options)) names.insert(as_stored(name));
  return names;
}

/// A case without a binary is about the whole run.
bool concerns(const CaseResult& result, const std::set<std::string>& binaries) {
  return result.info.id.binary.empty() || binaries.contains(result.info.id.binary);
}

/// The earlier cases of one binary that must run again.
class Reruns {
 public:
  Reruns(const EarlierRun& earlier, const Binary& binary)
      : name_(as_stored(binary.name)), is_one_test_(traits_of(binary.listing.kind).is_one_test) {
    for (const CaseResult& result : earlier.report.cases) {
      if (result.info.id.binary == name_ && !result.info.outside_tests) tests_.push_back(&result);
    }
    for (const CaseResult& result : earlier.report.cases) {
      if (!concerns(result, {name_}) || !earlier.did_not_pass(result)) continue;
      if (result.info.outside_tests) {
        add_suspects_of(result.info);
      } else {
        add(result);
      }
    }
  }

  /// By world size and repeat. A command has one test, whatever its files held.
  using Cases = std::map<std::pair<int, int>, const CaseResult*>;
  Cases take(const ListedTest& test) {
    auto found = by_test_.extract(is_one_test_ ? "" : as_stored(test.name()));
    if (found) return std::move(found.mapped());
    // The file of Python that it is in could not be collected then.
    const auto file = by_test_.find(as_stored(test.section()));
    if (!test.suite.empty() || file == by_test_.end()) return {};
    collected_.insert(file->first);
    return file->second;
  }
  bool has_collected(const std::string& file) const { return collected_.contains(file); }
  const std::map<std::string, Cases>& left() const { return by_test_; }

  /// It failed before any of its tests was known.
  bool takes_all() const { return takes_all_; }

 private:
  void add(const CaseResult& result) {
    const CaseId& id = result.info.id;
    by_test_[is_one_test_ ? "" : id.name].try_emplace({id.world_size, id.repeat}, &result);
  }

  void add_suspects_of(const CaseInfo& entry) {
    const auto in_its_suite = [&](const CaseResult* one) {
      return !entry.suite.empty() && one->info.suite == entry.suite;
    };
    const bool has_suite = std::any_of(tests_.begin(), tests_.end(), in_its_suite);
    takes_all_ = takes_all_ || tests_.empty();
    bool any = false;
    for (const bool same_repeat : {true, false}) {
      for (const CaseResult* one : any ? decltype(tests_)() : tests_) {
        if (one->outcome == Outcome::skipped || (has_suite && !in_its_suite(one))) continue;
        if (one->info.id.repeat != (same_repeat ? entry.id.repeat : 0)) continue;
        add(*one);
        any = true;
      }
    }
  }

  std::string name_;
  bool is_one_test_;
  std::vector<const CaseResult*> tests_;
  std::map<std::string, Cases> by_test_;
  std::set<std::string> collected_;
  bool takes_all_ = false;
};

/// Returns how many failures it leaves out.
int keep_failures_of(const EarlierRun& earlier, Suite& suite) {
  const std::vector<Binary>& binaries = suite.found.binaries;
  std::vector<Reruns> reruns;
  reruns.reserve(binaries.size());
  for (const Binary& binary : binaries) reruns.emplace_back(earlier, binary);
  std::vector<SelectedTest> kept;
  for (SelectedTest& one : suite.found.selected.tests) {
    if (reruns[one.binary].takes_all()) kept.push_back(one);
    for (const auto& [size_and_repeat, result] : reruns[one.binary].take(one.test)) {
      kept.emplace_back(one).earlier = result->info;
      if (is_bad(result->outcome) && result->outcome != Outcome::not_run)
        suite.must_pass.insert(result->info.id);
    }
  }
  suite.found.selected.tests = std::move(kept);
  suite.found.selection.is_part = true;

  int left_out = 0;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    std::set<std::string> listed = {""};
    for (const ListedTest& test : binaries[i].listing.tests) listed.insert(as_stored(test.name()));
    for (const auto& [name, cases] : reruns[i].left()) {
      if (!earlier.did_not_pass(*cases.begin()->second) || binaries[i].fault ||
          reruns[i].has_collected(name))
        continue;
      const bool is_unselected = listed.contains(name) || !binaries[i].listing.would_hold(name);
      left_out += is_unselected ? 1 : 0;
      if (is_unselected) continue;
      suite.gaps.push_back({name,
                            "it did not pass in " + earlier.folder.string() + ", and " +
                                binaries[i].path + " no longer has it",
                            binaries[i].name});
    }
  }
  return left_out;
}

}  // namespace

EarlierRun prepare_rerun(PlannedRun& run) {
  const Options& options = run.whole;
  if (!options.entry.empty()) throw UsageError("under ctest, use ctest --rerun-failed");
  std::set<std::string> names;
  for (const Suite& suite : run.suites) names.merge(names_of(suite));
  const auto fits = [&](const EarlierRun& one) {
    const std::vector<CaseResult>& cases = one.report.cases;
    return std::any_of(cases.begin(), cases.end(),
                       [&](const CaseResult& result) { return concerns(result, names); });
  };
  std::optional<EarlierRun> earlier =
      options.output ? read_earlier_run(*options.output) : newest_run(options.output_root, fits);
  if (!earlier || !(earlier->report.cases.empty() || fits(*earlier))) {
    throw UsageError("--rerun-failed finds no run of " + join({names.begin(), names.end()}, ", ") +
                     " in " + options.output.value_or(options.output_root).string());
  }
  for (Suite& suite : run.suites) {
    Options& own = suite.options;
    const std::set<std::string> binaries = names_of(suite);
    for (const CaseResult& result : earlier->report.cases) {
      const CaseInfo& info = result.info;
      if (!binaries.contains(info.id.binary) || info.outside_tests ||
          result.outcome == Outcome::skipped)
        continue;
      own.ranks = std::max(own.ranks.value_or(1), info.id.world_size);
    }
    if (!earlier->report.manifest.shared_gpus || own.share_gpus) continue;
    own.share_gpus = true;
    own.settings.rerun_options.emplace_back("--share-gpus");
  }
  return std::move(*earlier);
}

void keep_failures(const EarlierRun& earlier, PlannedRun& run) {
  Manifest& manifest = run.manifest;
  manifest.rerun_of = earlier.folder;
  manifest.failures_left_out = earlier.report.manifest.failures_left_out;
  std::set<std::string> names;
  for (Suite& suite : run.suites) {
    manifest.failures_left_out += keep_failures_of(earlier, suite);
    names.merge(names_of(suite));
  }
  for (const CaseResult& result : earlier.report.cases)
    manifest.failures_left_out += !concerns(result, names) && earlier.did_not_pass(result) ? 1 : 0;
}

}  // namespace muster
