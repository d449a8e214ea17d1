// Damage to the folders that `muster report` reads.

#include <array>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "tests/campaign/routes/damage.hpp"
#include "tests/campaign/routes/workspace.hpp"

namespace muster::campaign {
namespace {

namespace fs = std::filesystem;
using testing_support::contents;

constexpr const char* journal_name = "journal.jsonl";

/// Each kind of damage returns false, and does nothing, where it does not apply.
class RunDamager {
 public:
  RunDamager(const RunFolders& runs, Random& random)
      : random_(random),
        may_lose_a_folder_(runs.may_lose_a_folder),
        target_(pick_preferring(
            runs.folders,
            [](const fs::path& run) { return shows_failure(contents(run / "junit.xml")); },
            random)),
        other_(pick_other(runs.folders, target_, random)) {
    std::istringstream journal(contents(target_ / journal_name));
    for (std::string line; std::getline(journal, line);) lines_.push_back(line);
  }

  const fs::path& target() const { return target_; }

  bool remove_folder() { return may_lose_a_folder_ && fs::remove_all(target_) > 0; }

  bool empty_folder() {
    fs::remove_all(target_);
    return fs::create_directory(target_);
  }

  bool double_folder() {
    fs::copy(target_, target_.string() + "-again", fs::copy_options::recursive);
    return true;
  }

  bool overwrite_folder() {
    if (other_.empty()) return false;
    fs::remove_all(target_);
    fs::copy(other_, target_, fs::copy_options::recursive);
    return true;
  }

  bool nest_folder() {
    const bool in_a_run = !other_.empty() && random_.one_in(2);
    const fs::path parent = in_a_run ? other_ : target_.parent_path() / "artifacts/job";
    fs::create_directories(parent);
    fs::rename(target_, parent / "nested");
    target_ = parent / "nested";
    return true;
  }

  bool remove_journal() { return fs::remove(target_ / journal_name); }

  bool nest_and_remove_journal() { return nest_folder() && remove_journal(); }

  bool remove_journal_and_more() {
    for (const fs::path& child : children_of(target_)) {
      if (child.filename() == journal_name || random_.one_in(2)) fs::remove_all(child);
    }
    return true;
  }

  bool keep_one_report() {
    const std::string kept =
        random_.pick(std::array{"result.json", "junit.xml", "summary.md", "report.html", "ranks"});
    for (const fs::path& child : children_of(target_)) {
      if (child.filename() != kept) fs::remove_all(child);
    }
    return true;
  }

  bool overwrite_journal() {
    return !other_.empty() && fs::copy_file(other_ / journal_name, target_ / journal_name,
                                            fs::copy_options::overwrite_existing);
  }

  bool double_journal() {
    const Words again = lines_;
    lines_.insert(lines_.end(), again.begin(), again.end());
    return save_lines();
  }

  bool truncate_journal() {
    if (random_.one_in(2)) {
      lines_.resize(pick_line());
      return save_lines();
    }
    // Without only its last newline, it would still be whole.
    const fs::path journal = target_ / journal_name;
    fs::resize_file(journal, random_.below(fs::file_size(journal) - 1));
    return true;
  }

  bool remove_line() {
    lines_.erase(lines_.begin() + pick_line());
    return save_lines();
  }

  bool remove_failing_lines() {
    return std::erase_if(lines_, tells_of_failure) > 0 && save_lines();
  }

  bool double_line() {
    const int at = pick_line();
    const std::string line = lines_[at];
    lines_.insert(lines_.begin() + at, line);
    return save_lines();
  }

  /// The count of lines stays right.
  bool overwrite_result() {
    std::vector<int> results;
    for (int at = 0; at < std::ssize(lines_); ++at) {
      if (lines_[at].find(R"("record":"ended")") != std::string::npos) results.push_back(at);
    }
    if (results.size() < 2) return false;
    const int lost = pick_among(results);
    std::erase(results, lost);
    lines_[lost] = lines_[random_.pick(results)];
    return save_lines();
  }

 private:
  static bool tells_of_failure(const std::string& line) {
    for (const char* word : {R"("noted")", R"("failed")", R"("crashed")", R"("diverged")"}) {
      if (line.find(word) != std::string::npos) return true;
    }
    return false;
  }

  int pick_among(const std::vector<int>& places) {
    return pick_preferring(
        places, [&](int at) { return tells_of_failure(lines_[at]); }, random_);
  }

  int pick_line() {
    std::vector<int> places(lines_.size());
    std::iota(places.begin(), places.end(), 0);
    return pick_among(places);
  }

  bool save_lines() const {
    std::string text;
    for (const std::string& line : lines_) text += line + '\n';
    write_text(target_ / journal_name, text);
    return true;
  }

  Random& random_;
  bool may_lose_a_folder_;
  fs::path target_;
  fs::path other_;
  Words lines_;  ///< of the target's journal
};

struct RunDamageKind {
  const char* name;
  bool (RunDamager::*apply)();
  bool must_be_red = true;
};

constexpr auto run_damage_kinds = std::to_array<RunDamageKind>({
    {"folder removed", &RunDamager::remove_folder},
    {"folder emptied", &RunDamager::empty_folder},
    {"folder doubled", &RunDamager::double_folder},
    {"folder overwritten by another", &RunDamager::overwrite_folder},
    {"folder nested", &RunDamager::nest_folder, false},
    {"folder nested, without its journal", &RunDamager::nest_and_remove_journal},
    {"journal removed", &RunDamager::remove_journal},
    {"journal removed, with other files", &RunDamager::remove_journal_and_more},
    {"journal removed, with all but one report", &RunDamager::keep_one_report},
    {"journal overwritten by another", &RunDamager::overwrite_journal},
    {"journal doubled", &RunDamager::double_journal},
    {"journal truncated", &RunDamager::truncate_journal},
    {"journal line removed", &RunDamager::remove_line},
    {"journal lines of failures removed", &RunDamager::remove_failing_lines},
    {"journal line doubled", &RunDamager::double_line},
    {"journal result overwritten by another", &RunDamager::overwrite_result},
});

}  // namespace

Damage damage_runs(const RunFolders& runs, Random& random) {
  for (const fs::path& run : runs.folders) {
    if (contents(run / journal_name).empty())
      throw std::runtime_error("the run in " + run.string() + " left no journal");
  }
  RunDamager damager(runs, random);
  for (;;) {
    const RunDamageKind kind = random.pick(run_damage_kinds);
    if ((damager.*kind.apply)()) return {kind.name, kind.must_be_red, damager.target()};
  }
}

}  // namespace muster::campaign
