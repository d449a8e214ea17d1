#include "harness/session/ctest/reach.hpp"

#include <map>
#include <set>

#include "harness/session/ctest/discovery.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

constexpr char of_old_call = '-';
constexpr char of_new_call = '+';

/// The same for every call that reaches the case. pytest's ids begin with a path from the call's
/// root folder.
std::string key_of(const PlannedCase& one, const Options& options, const Survey& old) {
  const std::string& name = one.info.id.name;
  const fs::path place = options.pytest ? one.info.file : old.binaries.front().path;
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(place), ignored).string() +
         (one.placement.skip ? " skips at " : " runs at ") +
         std::to_string(one.placement.world_size) + " " +
         (options.pytest ? name.substr(std::min(name.find("::"), name.size())) : name);
}

}  // namespace

fs::path write_reach(const Options& options, const Survey& old, const Machine& machine) {
  Discovery reach;
  for (const PlannedCase& one : plan_for(options, old, machine).cases)
    reach.entries.push_back((options.only_old ? of_old_call : of_new_call) +
                            key_of(one, options, old));
  return write_discovery(reach, options.discovery);
}

std::vector<std::string> answered_tests(const Options& options, const Survey& old,
                                        const Machine& machine) {
  std::map<std::string, int> gain;
  for (const std::string& file : options.reaches) {
    for (const std::string& entry : read_discovery(file).entries)
      gain[entry.substr(1)] += entry.front() == of_new_call ? 1 : -1;
  }
  std::set<std::string> answered;
  for (const SelectedTest& one : old.selected.tests) answered.insert(one.test.name());
  for (const PlannedCase& one : plan_for(options, old, machine).cases) {
    const auto found = gain.find(key_of(one, options, old));
    if (found == gain.end() || found->second < 0) answered.erase(one.info.id.name);
  }
  return {answered.begin(), answered.end()};
}

}  // namespace muster
