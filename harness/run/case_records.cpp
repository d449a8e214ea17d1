#include "harness/run/case_records.hpp"

#include <algorithm>

#include "harness/run/repeats.hpp"

namespace muster {

CaseRecords::CaseRecords(const Plan& plan, std::uint64_t seed, Results& results)
    : plan_(plan), seed_(seed), results_(results) {
  for (const PlannedCase& one : plan.cases)
    repeats_in_plan_ = std::max(repeats_in_plan_, one.info.id.repeat + 1);
}

std::uint64_t CaseRecords::seed_of(const Attempt& attempt) const {
  return seed_of_repeat(planned(attempt).info.seed.value_or(seed_),
                        repeat_of(attempt) * repeats_in_plan_);
}

CaseInfo CaseRecords::info_of(const Attempt& attempt) const {
  CaseInfo info = planned(attempt).info;
  info.id.repeat += repeat_of(attempt) * repeats_in_plan_;
  info.seed = seed_of(attempt);
  if (info.seed == results_.state().opened().manifest.seed) info.seed.reset();
  return info;
}

void CaseRecords::record_repeat(int repeat) {
  record::Planned record;
  for (std::size_t position = 0; position < plan_.cases.size(); ++position) {
    if (plan_.cases[position].is_old_only || plan_.cases[position].is_recheck) continue;
    const Attempt attempt = first_attempt(repeat, position);
    indices_[attempt.case_index] = results_.state().size() + record.cases.size();
    record.cases.push_back(info_of(attempt));
  }
  results_.add(std::move(record));
}

Attempt CaseRecords::in_journal(const Attempt& attempt) {
  const auto [entry, is_new] = indices_.try_emplace(attempt.case_index, results_.state().size());
  if (is_new) results_.add(record::Planned{{info_of(attempt)}});
  return {entry->second, attempt.number};
}

bool CaseRecords::count_pass(const Attempt& attempt) {
  const auto earlier = passes_.find(position_of(attempt));
  if (earlier == passes_.end()) {
    passes_[position_of(attempt)] = {in_journal(attempt).case_index};
    return false;
  }
  if (is_spare(attempt)) ++earlier->second.passes;
  return is_spare(attempt);
}

void CaseRecords::record_counts() {
  for (auto& [position, more] : passes_) {
    if (more.passes > 0) results_.add(more);
    more.passes = 0;
  }
}

std::vector<Attempt> CaseRecords::without_result() const {
  std::vector<Attempt> attempts;
  for (const auto& [own, index] : indices_) {
    if (!results_.state().has_result(index)) attempts.push_back({own, 0});
  }
  return attempts;
}

}  // namespace muster
