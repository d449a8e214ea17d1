#pragma once

#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster::samples {

using Shares = std::vector<std::optional<RankResult>>;

/// Everything that XML, JSON or a terminal could take amiss.
std::string hostile_text();

RankResult share(Outcome outcome, std::vector<Note> notes = {});
RankResult held_up(Outcome outcome, std::vector<Note> notes = {});
RankResult excused(Outcome outcome);
RankResult because(Outcome outcome, std::string cause);

inline const RankResult pass{.outcome = Outcome::passed};
inline const RankResult skip{.outcome = Outcome::skipped};

/// The suite is what stands before the first dot.
CaseInfo info(const std::string& name, int world_size);

/// Merged under the default policy.
CaseResult result(const std::string& name, const Shares& shares);

/// Judged under the default policy.
Report report(std::vector<CaseResult> cases);

/// The ranks' reports of a run in which anything may happen, in the order of their ranks.
std::vector<RankReport> random_run(std::mt19937& random);

std::string content_of(const std::filesystem::path& file);

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace muster::samples
