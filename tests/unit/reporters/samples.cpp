#include "tests/unit/reporters/samples.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "core/model/merge.hpp"
#include "core/model/verdict.hpp"

namespace muster::samples {
namespace {

class Dice {
 public:
  explicit Dice(std::mt19937& random) : random_(random) {}

  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int n) { return below(n) == 0; }

  std::string text() {
    if (one_in(60)) return std::string(below(30000), 'x') + "\xC3\xA9";
    const std::vector<std::string> texts = {"plain", " two\r\nlines\t\n", "a.cc:7\nlocated",
                                            "&amp;", hostile_text(),      ""};
    return texts[below(texts.size())];
  }

  RankResult attempt(Outcome outcome) {
    RankResult result{.outcome = outcome, .duration = Seconds(below(4) / 8.0)};
    result.held_up = is_bad(outcome) && one_in(3);
    result.excused = (outcome == Outcome::skipped || outcome == Outcome::not_run) && one_in(2);
    const int notes = one_in(30) ? 20 : outcome == Outcome::passed ? 0 : below(3);
    for (int i = 0; i < notes; ++i) {
      result.notes.push_back(one_in(2) ? Note{.text = text()} : Note{"d:/a.cu", below(3), text()});
    }
    return result;
  }

  Outcome outcome() { return all_outcomes.at(below(all_outcomes.size())); }

 private:
  std::mt19937& random_;
};

CaseInfo random_info(Dice& dice, int rank_count) {
  const std::vector<std::string> names = {"A.a", "A.b@2", "B/0.c/d", "bare", "A.", hostile_text()};
  CaseInfo entry = info(names[dice.below(names.size())], 1 + dice.below(rank_count + 1));
  entry.id.binary = dice.one_in(2) ? "one" : "two";
  entry.id.repeat = dice.below(2);
  entry.sized = dice.one_in(2);
  entry.file = "a.cu";
  entry.line = dice.below(9);
  entry.rerun = dice.text();
  return entry;
}

}  // namespace

std::string hostile_text() {
  using namespace std::string_literals;
  return "a\0b \x1b[2J \xFF\xC0\x80 \xEF\xBF\xBE \xC2\x9B ]]> <b>&\"' |`\r end"s;
}

RankResult share(Outcome outcome, std::vector<Note> notes) {
  return {.outcome = outcome, .notes = std::move(notes)};
}

RankResult held_up(Outcome outcome, std::vector<Note> notes) {
  return {.outcome = outcome, .held_up = true, .notes = std::move(notes)};
}

RankResult excused(Outcome outcome) { return {.outcome = outcome, .excused = true}; }

RankResult because(Outcome outcome, std::string cause) {
  return {.outcome = outcome, .cause = std::move(cause)};
}

CaseInfo info(const std::string& name, int world_size) {
  const std::size_t dot = name.find('.');
  return {.id = {.name = name, .world_size = world_size},
          .suite = dot == std::string::npos ? "" : name.substr(0, dot)};
}

CaseResult result(const std::string& name, const Shares& shares) {
  return merge_case(info(name, static_cast<int>(shares.size())), shares, {});
}

Report report(std::vector<CaseResult> cases) {
  Report whole{.cases = std::move(cases)};
  judge(whole, {});
  return whole;
}

std::vector<RankReport> random_run(std::mt19937& random) {
  Dice dice(random);
  const int rank_count = 1 + dice.below(4);
  Policy policy{dice.one_in(3), {}, dice.one_in(3), dice.one_in(3)};
  if (dice.one_in(2)) policy.allow_skip = {"A.*", "bare"};
  std::vector<RankReport> reports(rank_count, {.rank_count = rank_count, .policy = policy});
  for (int rank = 0; rank < rank_count; ++rank) reports[rank].rank = rank;

  for (int cases = dice.below(6); cases > 0; --cases) {
    const CaseInfo entry = random_info(dice, rank_count);
    const Outcome usual = dice.one_in(3) ? dice.outcome() : Outcome::passed;
    const std::string cause = dice.one_in(4) ? dice.text() : "";
    const int retries = dice.one_in(4) ? 1 + dice.below(2) : 0;
    for (int rank = 0; rank < std::min(rank_count, entry.id.world_size); ++rank) {
      if (dice.one_in(20)) continue;
      RankResult result = dice.attempt(dice.one_in(6) ? dice.outcome() : usual);
      result.cause = cause;
      if (dice.one_in(4)) result.properties.emplace_back(dice.text(), dice.text());
      for (int i = 0; i < retries; ++i) result.earlier.push_back(dice.attempt(dice.outcome()));
      reports[rank].cases.push_back({entry, std::move(result)});
    }
  }
  return reports;
}

std::string content_of(const std::filesystem::path& file) {
  std::ostringstream content;
  content << std::ifstream(file, std::ios::binary).rdbuf();
  return content.str();
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "muster-reporters-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace muster::samples
