#include "harness/run/reported_cases.hpp"

#include "harness/supervise/case_results.hpp"

namespace muster {

void ReportedCases::record(const CaseInfo& command, int attempt, std::vector<ReportedCase> cases,
                           const std::string& rerun, Results& results) {
  const RunState& state = results.state();
  const bool partial_skips = state.policy_for(command.id.binary).allow_partial_skips;
  record::Planned planned;
  std::vector<record::Ended> ended;
  std::map<CaseId, std::size_t> namesakes;
  for (ReportedCase& one : cases) {
    one.info.id.binary = command.id.binary;
    one.info.id.repeat = command.id.repeat;
    one.info.sized = command.sized;
    one.info.seed = command.seed;
    std::vector<Known>& known = known_[one.info.id];
    const std::size_t nth = namesakes[one.info.id]++;
    const bool is_new = nth == known.size();
    if (is_new) {
      known.push_back({state.size() + planned.cases.size()});
      indices_.push_back(known.back().index);
      planned.cases.push_back(std::move(one.info));
    }
    const bool wrong = is_bad(outcome_of(one.ranks, partial_skips));
    if (is_new || wrong || known[nth].went_wrong)
      ended.push_back({{known[nth].index, attempt}, std::move(one.ranks), wrong ? rerun : ""});
    known[nth].went_wrong = known[nth].went_wrong || wrong;
  }
  results.add(std::move(planned));
  for (record::Ended& one : ended) results.add(std::move(one));
}

void ReportedCases::announce(Results& results) const {
  for (const std::size_t index : indices_) results.announce(index);
}

}  // namespace muster
