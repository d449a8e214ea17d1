#include "reporters/text/folds.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

CaseId without_repeat(CaseId id) {
  id.repeat = 0;
  return id;
}

bool has_run(const CaseResult& result) {
  return result.outcome != Outcome::skipped && result.outcome != Outcome::not_run;
}

}  // namespace

std::string symptom_of(const CaseResult& result) {
  std::string symptom(name_of(result.outcome));
  for (const int rank : result.blamed_ranks) {
    if (rank >= std::ssize(result.ranks)) break;
    const std::optional<RankResult>& share = result.ranks[rank];
    if (!share || share->outcome != result.outcome || share->notes.empty()) continue;
    const Note& note = share->notes.front();
    if (!note.file.empty()) return symptom + " at " + note.file + ":" + std::to_string(note.line);
    return symptom + ": " + note.text.substr(0, note.text.find('\n'));
  }
  return symptom;
}

std::string fold_key(const CaseResult& result) {
  const CaseId& id = result.info.id;
  return shell_join({id.binary, id.name, std::to_string(id.world_size), symptom_of(result),
                     number_list(result.blamed_ranks)});
}

Folds::Folds(const Report& report) {
  std::map<CaseId, std::int64_t> runs;
  for (const CaseResult& result : report.cases) {
    if (result.info.id.repeat > 0 || result.info.passed_repeats > 0)
      runs[without_repeat(result.info.id)] += result.info.passed_repeats;
  }
  if (runs.empty()) return;
  std::unordered_map<std::string, std::vector<const CaseResult*>> equals;
  for (const CaseResult& result : report.cases) {
    const auto test = runs.find(without_repeat(result.info.id));
    if (test == runs.end() || !has_run(result)) continue;
    ++test->second;
    if (is_bad(result.outcome)) equals[fold_key(result)].push_back(&result);
  }
  for (const auto& [key, cases] : equals) {
    for (const CaseResult* result : cases) tallies_[result];
    const CaseResult& first = *cases.front();
    // A set-up or an exit has an entry only where it went wrong.
    tallies_[&first] =
        (first.info.outside_tests ? counted(std::ssize(cases), "time")
                                  : std::to_string(cases.size()) + " of " +
                                        std::to_string(runs.at(without_repeat(first.info.id)))) +
        (first.blamed_ranks.empty() ? "" : ", on " + rank_list(first.blamed_ranks));
  }
}

bool Folds::hides(const CaseResult& result) const {
  return tallies_.contains(&result) && tallies_.at(&result).empty();
}

std::string Folds::tally_of(const CaseResult& result) const {
  return tallies_.contains(&result) ? tallies_.at(&result) : "";
}

}  // namespace muster
