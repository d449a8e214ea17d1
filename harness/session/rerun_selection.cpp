// Which tests --rerun-failed runs.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/model/old_build_tally.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/open_failures.hpp"
#include "harness/session/rerun.hpp"

namespace muster {
namespace {

/// Whether a file of Python has tests besides those that are `taken`.
bool is_taken_in_part(const std::string& file, const Listing& listing,
                      const std::set<std::string>& taken) {
  const auto is_missing = [&](const std::string& test) {
    const std::string name = as_stored(test);
    return name.starts_with(file + "::") && !taken.contains(name);
  };
  return !listing.would_hold(file + "::") || std::ranges::any_of(listing.left_out, is_missing) ||
         std::ranges::any_of(listing.tests, is_missing, &ListedTest::name);
}

/// Its tests, and their files.
std::set<std::string> names_in(const Listing& listing) {
  std::set<std::string> names;
  for (const ListedTest& test : listing.tests)
    names.insert({as_stored(test.name()), as_stored(test.section())});
  for (const std::string& name : listing.left_out)
    names.insert(as_stored(ListedTest{.test = name}.section()));
  return names;
}

/// Earlier cases of one binary that must run again, and which of them the selected tests take.
class Reruns {
 public:
  Reruns(const Binary& binary, const std::set<std::string>& listed)
      : binary_(binary),
        listed_(listed),
        is_one_test_(traits_of(binary.listing.kind).is_one_test) {}

  void add(const CaseInfo& info) {
    const CaseId& id = info.id;
    by_test_[is_one_test_ ? "" : id.name].try_emplace({id.world_size, id.repeat}, &info);
  }

  /// By world size and repeat. A command has one test, whatever its files held.
  using Cases = std::map<std::pair<int, int>, const CaseInfo*>;
  Cases take(const ListedTest& test) {
    taken_.insert(as_stored(test.name()));
    auto found = by_test_.extract(is_one_test_ ? "" : as_stored(test.name()));
    Cases cases = found ? std::move(found.mapped()) : Cases();
    if (!test.suite.empty()) return cases;
    cases.merge(take_tests_within(as_stored(test.name())));
    // The file of Python that it is in could not be collected then.
    if (const auto file = by_test_.find(as_stored(test.section())); file != by_test_.end()) {
      collected_.insert(file->first);
      cases.insert(file->second.begin(), file->second.end());
    }
    return cases;
  }
  bool has_collected(const std::string& file) const { return collected_.contains(file); }
  bool has_taken_all() const { return !taken_.empty() && by_test_.empty(); }

  /// A test that is gone is not.
  bool is_unselected(const CaseInfo& info) const {
    const std::string& test = info.id.name;
    if (is_one_test_) return taken_.empty();
    if (has_collected(test)) return is_taken_in_part(test, binary_.listing, taken_);
    return !taken_.contains(test) && !within_.contains(test) &&
           (listed_.contains(test) || binary_.fault || !binary_.listing.would_hold(test));
  }

 private:
  /// pytest lists a file or a folder in place of its tests if it fails or skips as a whole.
  Cases take_tests_within(const std::string& entry) {
    Cases cases;
    for (const std::string& start : {entry + "::", entry + "/"}) {
      auto one = by_test_.lower_bound(start);
      for (; one != by_test_.end() && one->first.starts_with(start); one = by_test_.erase(one)) {
        within_.insert(one->first);
        cases.merge(one->second);
      }
    }
    return cases;
  }

  const Binary& binary_;
  const std::set<std::string>& listed_;
  bool is_one_test_;
  std::map<std::string, Cases> by_test_;
  std::set<std::string> taken_;
  std::set<std::string> collected_;
  std::set<std::string> within_;
};

/// Returns true if something failed before the binary's tests were known.
bool add_failures(const EarlierRun& earlier, const std::string& binary, Reruns& reruns) {
  bool takes_all = false;
  std::set<CaseId> open;
  for (const OpenFailure& failure : earlier.open_failures) {
    if (failure.info.id.binary == binary) open.insert(failure.info.id);
  }
  const std::vector<CaseResult>& cases = earlier.report.cases;
  const bool has_tests = std::ranges::any_of(cases, [&](const CaseResult& one) {
    return one.info.id.binary == binary && !one.info.outside_tests;
  });
  for (const CaseInfo& info : earlier.to_rerun) {
    if (!concerns(info, binary)) continue;
    if (!info.outside_tests) {
      reruns.add(info);
    } else if (!open.contains(info.id)) {
      takes_all |= !has_tests;
      for (const CaseResult* one : suspects_of(info, binary, cases)) reruns.add(one->info);
    }
  }
  for (const OpenFailure& failure : earlier.open_failures) {
    if (failure.info.id.binary != binary) continue;
    takes_all |= failure.selection.has_value();
    for (const CaseInfo& suspect : failure.suspects) reruns.add(suspect);
  }
  return takes_all;
}

void keep_test(const SelectedTest& one, Reruns& reruns, Reruns& rechecks, bool takes_all,
               std::vector<SelectedTest>& kept) {
  const Reruns::Cases cases = reruns.take(one.test);
  if (takes_all && cases.empty()) kept.push_back(one);
  for (const auto& [size_and_repeat, info] : cases) kept.emplace_back(one).earlier = *info;
  for (const auto& [size_and_repeat, info] : rechecks.take(one.test)) {
    if (takes_all || cases.contains(size_and_repeat)) continue;
    kept.emplace_back(one).earlier = *info;
    kept.back().is_recheck = true;
  }
}

void keep_failures_of(const EarlierRuns& earlier, Suite& suite, PlannedRun& planned) {
  const std::vector<Binary>& binaries = suite.found.binaries;
  std::vector<SelectedTest> kept;
  bool compared_nothing = false;  // so all its tests run again, and must do better
  for (std::size_t index = 0; index < binaries.size(); ++index) {
    const Binary& binary = binaries[index];
    const std::string name = as_stored(binary.name);
    if (!earlier.contains(name)) continue;
    const EarlierRun& run = *earlier.at(name);
    const std::set<std::string> listed = names_in(binary.listing);
    Reruns reruns(binary, listed);
    Reruns rechecks(binary, listed);
    const bool takes_all = add_failures(run, name, reruns);
    for (const CaseInfo& test : run.unchecked) {
      if (test.id.binary == name) rechecks.add(test);
    }
    for (const SelectedTest& one : suite.found.selected.tests) {
      if (one.binary == index) keep_test(one, reruns, rechecks, takes_all, kept);
    }
    for (const CaseInfo& test : run.unchecked) {
      if (test.id.binary == name && !rechecks.is_unselected(test))
        planned.rechecked.push_back(test.id);
    }
    const auto is_unselected = [&](const CaseInfo& info) { return reruns.is_unselected(info); };
    const auto is_left_out = [&](const CaseInfo& info) {
      if (!info.outside_tests) return is_unselected(info);
      const auto open = std::ranges::find(run.open_failures, info.id,
                                          [](const OpenFailure& one) { return one.info.id; });
      if (open == run.open_failures.end()) return !reruns.has_taken_all();
      if (open->selection)
        return binary.fault || !covers(narrowing_of(planned.whole), *open->selection);
      return std::ranges::any_of(open->suspects, is_unselected);
    };
    for (const CaseInfo& info : run.to_rerun) {
      compared_nothing |= info.outside_tests && info.id.name == OldBuildTally::entry_name;
      if (info.id.binary == name && is_left_out(info)) planned.failures_left_out.push_back(info);
    }
    std::erase_if(planned.open_failures, [&](const OpenFailure& failure) {
      const CaseId& id = failure.info.id;
      return id.binary == name && reruns.has_collected(id.name) && !is_left_out(failure.info);
    });
    for (const OpenFailure& failure : planned.open_failures) {
      if (failure.info.id.binary == name && !is_left_out(failure.info))
        suite.must_pass.push_back(failure);
    }
  }
  suite.found.selected.tests = std::move(kept);
  suite.found.selection.is_part |= !compared_nothing;
}

}  // namespace

void keep_failures(const EarlierRuns& earlier, PlannedRun& run) {
  for (Suite& suite : run.suites) {
    if (!suite.options.only_old) keep_failures_of(earlier, suite, run);
  }
  std::set<std::string> folders;
  for (const auto& [name, one] : earlier) folders.insert(one->folder);
  run.manifest.rerun_of = join({folders.begin(), folders.end()}, ", ");
  run.any_in_other_shards = false;
  run.manifest.failures_left_out = static_cast<int>(run.failures_left_out.size());
}

}  // namespace muster
