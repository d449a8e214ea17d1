#include "harness/results/results.hpp"

#include "core/model/error.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/supervise/case_results.hpp"
#include "reporters/files.hpp"
#include "reporters/github/actions.hpp"
#include "reporters/junit/writer.hpp"

namespace muster {

Results::Results(std::filesystem::path folder, std::optional<std::filesystem::path> junit_copy,
                 Console& console)
    : folder_(std::move(folder)),
      junit_copy_(std::move(junit_copy)),
      console_(console),
      journal_(folder_) {}

void Results::add(Record record) {
  try {
    journal_.append(record);
  } catch (const MachineError&) {
    state_.apply(std::move(record));  // the console can still show it
    throw;
  }
  state_.apply(std::move(record));
}

void Results::add(const Gap& gap) {
  std::vector<RankResult> ranks = results_of(gap, state_.opened().manifest.ranks);
  const std::size_t index = state_.size();
  add(record::Planned{{entry_for(gap, static_cast<int>(ranks.size())).info}});
  add(record::Ended{{index, 0}, std::move(ranks)});
  announce(index);
}

void Results::announce(std::size_t index) {
  announced_.resize(state_.size());
  announced_[index] = true;
  if (!state_.is_superseded(index)) console_.finished(state_.result(index));
}

int Results::close(record::Closed closed) {
  std::string unwritten;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const MachineError& error) {
      if (unwritten.empty()) unwritten = error.what();
    }
  };
  closed.records = state_.record_count();
  attempt([&] { add(closed); });
  announced_.resize(state_.size());
  for (std::size_t index = 0; index < announced_.size(); ++index) {
    if (!announced_[index]) announce(index);
  }

  const bool strict = state_.opened().strict_junit;
  std::vector<RankReport> ranks = state_.final_rank_reports();
  state_.forget_cases();
  attempt([&] { write_rank_reports(ranks, folder_, strict); });
  Report report = state_.report(std::move(ranks));
  const auto report_write_error = [&] {
    if (!unwritten.empty() && report.verdict != Verdict::error)
      overrule(report, Verdict::error, unwritten);
  };
  if (junit_copy_) attempt([&] { write_file(*junit_copy_, merged_junit(report, strict)); });
  report_write_error();
  const ReportInputs inputs{report, strict, log_excerpts(folder_), read_tables(folder_)};
  attempt([&] { write_reports(inputs, folder_); });
  report_write_error();
  console_.end(report, folder_);
  tell_github_actions(report, console_);
  return state_.exit_code(report);
}

}  // namespace muster
