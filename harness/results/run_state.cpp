#include "harness/results/run_state.hpp"

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "core/model/merge.hpp"
#include "core/model/needs.hpp"
#include "core/model/verdict.hpp"
#include "core/os/process.hpp"
#include "harness/supervise/case_results.hpp"

namespace muster {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::out_of_range(otherwise);
}

bool has_links_for_its_gpus(const Machine& machine) {
  const auto fits = [&](const auto& row) { return row.size() == machine.gpus.size(); };
  const auto has_its_node = [&](const Gpu& gpu) {
    return gpu.node >= 0 && gpu.node < std::ssize(machine.nodes);
  };
  if (!machine.links.empty() &&
      !(fits(machine.links) && std::all_of(machine.links.begin(), machine.links.end(), fits)))
    return false;
  if (machine.nodes.empty()) return true;
  if (!std::all_of(machine.gpus.begin(), machine.gpus.end(), has_its_node)) return false;
  const std::vector<Machine> nodes = nodes_of(machine);
  return std::all_of(nodes.begin(), nodes.end(), has_links_for_its_gpus);
}

CaseInfo completion_of(const Manifest& manifest) {
  return {.id = {.name = "Run.completion", .world_size = manifest.ranks},
          .suite = "Run",
          .outside_tests = true};
}

}  // namespace

void overrule(Report& report, Verdict verdict, const std::string& problem) {
  report.verdict = verdict;
  report.problems.push_back(problem);
  if (std::any_of(report.cases.begin(), report.cases.end(), is_failure)) return;
  CaseResult& entry = report.cases.emplace_back();
  entry.info = completion_of(report.manifest);
  entry.cause = problem;
}

RunState::Case& RunState::case_of(const Attempt& attempt) {
  require(attempt.case_index < cases_.size(), "a record names a case that was not planned");
  return cases_[attempt.case_index];
}

std::size_t RunState::rank_count(const Case& one) const {
  return std::min(one.info.id.world_size, opened_.manifest.ranks);
}

void RunState::apply(Record record) {
  require(!closed_, "a record follows the end of the run");
  std::visit(
      Overloaded{
          [&](record::Opened& opened) {
            require(opened.manifest.ranks >= 0 && opened.manifest.ranks <= largest_world,
                    "the world size is out of range");
            require(has_links_for_its_gpus(opened.manifest.machine.value_or(Machine{})),
                    "the links do not fit the GPUs");
            const Shard shard = opened.manifest.shard.value_or(Shard{});
            require(shard.index >= 0 && shard.index < shard.count && shard.count <= most_shards,
                    "the shard is out of range");
            for (const OpenFailure& failure : opened.open_failures) {
              require(failure.info.id.world_size > 0, "a case has no ranks");
              for (const CaseInfo& suspect : failure.suspects)
                require(suspect.id.world_size > 0, "a case has no ranks");
            }
            for (const CaseInfo& test : opened.unchecked)
              require(test.id.world_size > 0, "a case has no ranks");
            opened_ = std::move(opened);
          },
          [&](record::Planned& planned) {
            for (CaseInfo& info : planned.cases) {
              require(info.id.world_size > 0 && opened_.manifest.ranks > 0, "a case has no ranks");
              if (!info.seed) info.seed = opened_.manifest.seed;
              cases_.push_back({std::move(info)});
            }
          },
          [&](record::Began& began) {
            case_of(began.attempt).running = true;
            beginnings_.push_back(began);
          },
          [&](record::Repeated& more) {
            case_of({more.case_index}).info.passed_repeats += more.passes;
          },
          [&](record::Checked& checked) { checked_.insert(checked.group); },
          [&](record::Noted& noted) {
            Case& one = case_of(noted.attempt);
            require(static_cast<std::size_t>(noted.rank) < rank_count(one),
                    "a rank is out of range");
            one.failures.emplace_back(noted.rank, std::move(noted.note));
            if (!noted.shaking.empty()) one.shaking = std::move(noted.shaking);
          },
          [&](record::Ended& ended) {
            Case& one = case_of(ended.attempt);
            require(ended.ranks.size() == rank_count(one), "a result lacks ranks");
            one.superseded = ended.superseded && (one.superseded || one.attempts.empty());
            one.attempts.push_back(std::move(ended.ranks));
            one.running = false;
            one.failures.clear();
            if (!ended.rerun.empty()) one.info.rerun = std::move(ended.rerun);
          },
          [&](record::Closed& closed) {
            require(closed.signal >= 0 && closed.signal < NSIG, "the signal is unknown");
            require(closed.records.value_or(records_) == records_, "lines are missing or doubled");
            closed_ = std::move(closed);
          },
      },
      record);
  ++records_;
}

std::string RunState::why_cut_short() const {
  if (!closed_) return "the run was cut short";
  if (closed_->signal != 0) return "the run was interrupted by " + signal_name(closed_->signal);
  return "the run ended";
}

std::vector<RankResult> RunState::results_of(const Case& one) const {
  if (!one.attempts.empty())
    return final_results(one.attempts, policy_for(one.info.id.binary).allow_partial_skips);
  std::vector<RankResult> ranks = unfinished_results(
      static_cast<int>(rank_count(one)),
      why_cut_short() + (one.running ? " during this test" : " before this test"), one.failures);
  ranks.at(0).shaking = one.shaking;
  return ranks;
}

CaseResult RunState::result(std::size_t index) const {
  const Case& one = cases_.at(index);
  std::vector<RankResult> ranks = results_of(one);
  return merge_case(one.info,
                    {std::make_move_iterator(ranks.begin()), std::make_move_iterator(ranks.end())},
                    policy_for(one.info.id.binary));
}

const Policy& RunState::policy_for(const std::string& binary) const {
  return muster::policy_for(binary, opened_.policy, opened_.binary_policies);
}

std::vector<RankReport> RunState::rank_reports() const {
  std::vector<RankReport> reports;
  const int count = opened_.manifest.ranks;
  reports.reserve(count);
  for (int rank = 0; rank < count; ++rank)
    reports.push_back({.rank = rank,
                       .rank_count = count,
                       .policy = opened_.policy,
                       .binary_policies = opened_.binary_policies});
  for (const Case& one : cases_) {
    if (one.superseded) continue;
    std::vector<RankResult> ranks = results_of(one);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      reports[rank].cases.push_back({one.info, std::move(ranks[rank])});
  }
  return reports;
}

std::vector<RankReport> RunState::final_rank_reports() const {
  std::vector<RankReport> reports = rank_reports();
  const bool has_error = closed_ && !closed_->error.empty();
  if (is_complete()) return reports;
  const std::vector<CaseResult> cases = merge(reports, opened_.policy).cases;
  if (std::any_of(cases.begin(), cases.end(), is_failure)) return reports;
  const RankResult result = not_run(1, has_error ? closed_->error : why_cut_short()).front();
  for (RankReport& one : reports) one.cases.push_back({completion_of(opened_.manifest), result});
  return reports;
}

Report RunState::report(std::vector<RankReport> reports) const {
  Report report = merge(std::move(reports), opened_.policy);
  report.manifest = opened_.manifest;
  for (CaseResult& result : report.cases) {
    if (!result.measurements().empty()) result.info.commit = opened_.manifest.commit;
  }
  report.expected.insert(report.expected.end(), opened_.expected.begin(), opened_.expected.end());
  if (closed_) report.duration = closed_->duration;
  if (closed_ && !closed_->error.empty()) {
    overrule(report, Verdict::error, closed_->error);
  } else if (!closed_ || closed_->signal != 0) {
    overrule(report, closed_ ? Verdict::interrupted : Verdict::failed, why_cut_short());
  }
  return report;
}

Report RunState::so_far() const {
  Report report = merge(rank_reports(), opened_.policy);
  report.manifest = opened_.manifest;
  return report;
}

int RunState::exit_code(const Report& report) const {
  if (report.verdict == Verdict::empty && opened_.empty_shard) return 0;
  return muster::exit_code(report.verdict, closed_ ? closed_->signal : 0);
}

}  // namespace muster
