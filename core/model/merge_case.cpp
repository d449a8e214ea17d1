#include <algorithm>
#include <string>
#include <utility>

#include "core/model/merge.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using Shares = std::vector<std::optional<RankResult>>;

template <typename Predicate>
std::vector<int> ranks_where(const Shares& shares, Predicate holds) {
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(shares); ++rank) {
    if (shares[rank] && holds(*shares[rank])) ranks.push_back(rank);
  }
  return ranks;
}

template <typename Predicate>
bool on_any_rank(const Shares& shares, Predicate holds) {
  return std::any_of(shares.begin(), shares.end(),
                     [&](const auto& share) { return share && holds(*share); });
}

auto has(Outcome outcome) {
  return [outcome](const RankResult& result) { return result.outcome == outcome; };
}

bool is_held_up(const RankResult& result) {
  return result.held_up && result.outcome != Outcome::skipped;
}

bool has_passed(const RankResult& result) {
  return result.outcome == Outcome::passed || result.outcome == Outcome::flaky;
}

bool needed_a_retry(const RankResult& result) {
  return result.outcome == Outcome::flaky ||
         std::any_of(result.earlier.begin(), result.earlier.end(),
                     [](const RankResult& attempt) { return is_bad(attempt.outcome); });
}

Outcome gravest(const Shares& shares, bool (*among)(const RankResult&)) {
  for (const Outcome outcome :
       {Outcome::crashed, Outcome::timed_out, Outcome::diverged, Outcome::failed}) {
    const auto has_it = [&](const RankResult& result) {
      return among(result) && result.outcome == outcome;
    };
    if (on_any_rank(shares, has_it)) return outcome;
  }
  return Outcome::not_run;
}

struct Finding {
  Outcome outcome;
  std::vector<int> blamed;
  std::string cause;
};

Finding lacked_by_some(const Shares& shares) {
  std::vector<int> all;
  std::vector<int> having;
  std::vector<int> lacking;
  for (int rank = 0; rank < std::ssize(shares); ++rank) {
    all.push_back(rank);
    (shares[rank] ? having : lacking).push_back(rank);
  }
  const std::vector<int>& minority = having.size() < lacking.size() ? having : lacking;
  return {Outcome::diverged, having.size() == lacking.size() ? all : minority,
          "the test exists on " + rank_list(having) + " but not on " + rank_list(lacking)};
}

Finding decide(const Shares& shares, const Policy& policy) {
  if (on_any_rank(shares, is_at_fault)) {
    return {gravest(shares, is_at_fault), ranks_where(shares, is_at_fault)};
  }
  if (on_any_rank(shares, is_held_up)) return {gravest(shares, is_held_up)};

  const auto lacking = std::count(shares.begin(), shares.end(), std::nullopt);
  if (lacking == std::ssize(shares)) return {Outcome::not_run, {}, "no rank reported it"};
  if (lacking > 0) return lacked_by_some(shares);
  if (on_any_rank(shares, has(Outcome::not_run))) return {Outcome::not_run};
  if (!on_any_rank(shares, has_passed)) return {Outcome::skipped};

  const std::vector<int> skipping = ranks_where(shares, has(Outcome::skipped));
  if (!skipping.empty() && !policy.allow_partial_skips) {
    return {Outcome::diverged, skipping,
            rank_list(skipping) + " skipped a test that " +
                rank_list(ranks_where(shares, has_passed)) +
                " passed (--allow-partial-skips accepts that)"};
  }
  return {on_any_rank(shares, needed_a_retry) ? Outcome::flaky : Outcome::passed};
}

}  // namespace

bool is_at_fault(const RankResult& result) {
  return is_bad(result.outcome) && result.outcome != Outcome::not_run && !result.held_up;
}

CaseResult merge_case(CaseInfo info, Shares ranks, const Policy& policy) {
  Finding finding = decide(ranks, policy);
  CaseResult result{.info = std::move(info),
                    .outcome = finding.outcome,
                    .blamed_ranks = std::move(finding.blamed)};
  result.excused =
      !ranks.empty() && (result.outcome == Outcome::skipped || result.outcome == Outcome::not_run);

  std::vector<std::string> causes;
  if (!finding.cause.empty()) causes.push_back(std::move(finding.cause));
  for (const std::optional<RankResult>& share : ranks) {
    result.excused = result.excused && share && share->excused;
    if (!share) continue;
    result.duration = std::max(result.duration, share->duration);
    const bool known = std::find(causes.begin(), causes.end(), share->cause) != causes.end();
    if (!share->cause.empty() && !known) causes.push_back(share->cause);
  }
  result.cause = join(causes, "\n");
  result.ranks = std::move(ranks);
  return result;
}

}  // namespace muster
