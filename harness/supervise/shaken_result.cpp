#include "harness/supervise/shaken_result.hpp"

#include <map>

#include "core/text/phrases.hpp"
#include "harness/supervise/case_results.hpp"

namespace muster {
namespace {

bool went_wrong(const std::vector<RankResult>& ranks, const AttemptResult& whole) {
  return is_bad(outcome_of(ranks, whole.allow_partial_skips));
}
bool has_passed(const std::vector<RankResult>& ranks, const AttemptResult& whole) {
  return outcome_of(ranks, whole.allow_partial_skips) == Outcome::passed;
}

void put_first(const std::string& cause, std::vector<RankResult>& ranks) {
  for (RankResult& rank : ranks) rank.cause = cause + (rank.cause.empty() ? "" : "\n") + rank.cause;
}

void add_record(const shake::Record& record, std::vector<RankResult>& ranks) {
  const bool was_shaken = !record.tried.empty();
  ranks.at(0).shaking = {record};
  for (RankResult& rank : ranks) {
    rank.properties.emplace_back(
        was_shaken ? "shaken" : "not_shaken",
        was_shaken ? join(record.tried, ", ") : join(record.left_out, "; "));
  }
}

}  // namespace

void explain(AttemptResult& result, const std::string& cause) {
  if (went_wrong(result.ranks, result)) put_first(cause, result.ranks);
  for (ReportedCase& one : result.reported) {
    if (went_wrong(one.ranks, result)) put_first(cause, one.ranks);
  }
}

void add_record_of_failure(AttemptResult& failure, const shake::Record& record) {
  add_record(record, failure.ranks);
  for (ReportedCase& one : failure.reported) {
    if (went_wrong(one.ranks, failure)) add_record(record, one.ranks);
  }
}

void keep_earlier_failures(AttemptResult& failure, const AttemptResult& as_is) {
  if (failure.reported.empty()) failure.reported = as_is.reported;
  std::map<std::string, const ReportedCase*> earlier;
  for (const ReportedCase& one : as_is.reported) {
    if (went_wrong(one.ranks, as_is)) earlier.try_emplace(one.info.id.name, &one);
  }
  for (ReportedCase& one : failure.reported) {
    if (const auto found = earlier.extract(one.info.id.name)) one.ranks = found.mapped()->ranks;
  }
}

void add_record_of_pass(AttemptResult& as_is, const shake::Record& record) {
  if (as_is.superseded && !record.tried.empty()) {
    as_is.superseded = false;
    // Its exit status may tell of a test in quarantine, which has an entry of its own.
    for (RankResult& rank : as_is.ranks)
      rank = {.outcome = Outcome::passed, .duration = rank.duration, .host = rank.host};
  }
  add_record(record, as_is.ranks);
  for (ReportedCase& one : as_is.reported) {
    if (record.tried.empty() && has_passed(one.ranks, as_is)) add_record(record, one.ranks);
  }
}

std::string compare_reported_cases(AttemptResult& as_is, const AttemptResult& shaken,
                                   const std::string& variation) {
  std::multimap<std::string, const ReportedCase*> later;
  for (const ReportedCase& one : shaken.reported) later.emplace(one.info.id.name, &one);
  std::vector<std::string> missed;
  for (ReportedCase& one : as_is.reported) {
    const auto namesake = later.extract(one.info.id.name);
    const ReportedCase* const again = namesake ? namesake.mapped() : nullptr;
    if (!has_passed(one.ranks, as_is) || (again != nullptr && has_passed(again->ranks, shaken)))
      continue;
    if (again == nullptr || !went_wrong(again->ranks, shaken)) {
      missed.push_back(one.info.id.name);
      continue;
    }
    one.ranks = again->ranks;
    put_first(
        "passes as it is; fails with " + variation + ". That is not narrowed down in quarantine",
        one.ranks);
    add_record({.tried = {variation}}, one.ranks);
  }
  if (missed.empty()) return "";
  return "the command then skipped or left out " + counted(std::ssize(missed), "test") +
         (missed.size() > 1 ? ", first " : ", ") + missed.front();
}

FaultSigns signs_of(const std::string& step, const std::vector<RankResult>& ranks) {
  FaultSigns signs = {step};
  for (const RankResult& rank : ranks) {
    if (!is_bad(rank.outcome) || rank.held_up) continue;
    signs.insert(step + " " + std::to_string(static_cast<int>(rank.outcome)));
    for (const Note& note : rank.notes) {
      signs.insert(step + " " +
                   (note.file.empty() ? note.text.substr(0, note.text.find('\n'))
                                      : note.file + ":" + std::to_string(note.line)));
    }
  }
  return signs;
}

FaultSigns signs_of(const AttemptResult& failure) {
  FaultSigns signs = failure.superseded ? FaultSigns{""} : signs_of("", failure.ranks);
  for (const ReportedCase& one : failure.reported) {
    if (went_wrong(one.ranks, failure) && one.info.quarantined_until.empty())
      signs.merge(signs_of(one.info.id.name, one.ranks));
  }
  return signs;
}

}  // namespace muster
