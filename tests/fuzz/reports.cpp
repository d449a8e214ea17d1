#include "tests/fuzz/reports.hpp"

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "core/model/merge.hpp"
#include "core/model/verdict.hpp"
#include "reporters/data/csv.hpp"
#include "reporters/data/json.hpp"
#include "reporters/html/data.hpp"
#include "reporters/html/page.hpp"
#include "reporters/junit/reader.hpp"
#include "reporters/junit/writer.hpp"
#include "reporters/markdown/summary.hpp"
#include "reporters/text/bounded.hpp"
#include "reporters/text/printable.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/xml_outline.hpp"

namespace muster::fuzz {
namespace {

using Json = nlohmann::json;

bool has_passed(Outcome outcome) { return outcome == Outcome::passed || outcome == Outcome::flaky; }

/// JUnit has no word for flaky but the failed tries, which a report may lack.
std::size_t passes_in(const Report& report) {
  return count_of(Outcome::passed, report.cases) + count_of(Outcome::flaky, report.cases);
}

void check_verdict(const Report& report) {
  for (const CaseResult& result : report.cases) {
    require(!is_failure(result) || report.verdict != Verdict::passed, "a failure is never green");
    if (!has_passed(result.outcome)) continue;
    require(!result.ranks.empty() && result.blamed_ranks.empty(), "a pass has ranks and no blame");
    for (const std::optional<RankResult>& share : result.ranks) {
      require(share && !is_bad(share->outcome), "every rank has reported a test that passed");
    }
  }
}

void check_merged_junit(const Report& report, bool strict) {
  const std::string text = merged_junit(report, strict);
  const std::optional<XmlOutline> outline = outline_of(text);
  require(outline.has_value(), "junit.xml is well-formed");
  const std::size_t failures = std::count_if(report.cases.begin(), report.cases.end(), is_failure);
  require(outline->cases == report.cases.size() && outline->failures == failures,
          "junit.xml has an entry for each test, and each failure");

  const RankReport read = parse_junit(text);
  require(read.unreadable.empty(), "junit.xml can be read back");
  const Report again = merge({read}, {});
  require(again.cases.size() == report.cases.size() &&
              count_of(Outcome::failed, again.cases) == failures &&
              passes_in(again) == passes_in(report),
          "junit.xml is read back to the same outcomes");
}

void check_result_json(const Report& report) {
  const Json json = Json::parse(result_json(report));
  require(json.at("verdict").get<std::string>() == name_of(report.verdict) &&
              json.at("tests").size() == report.cases.size(),
          "result.json has the verdict and every test");
  for (std::size_t i = 0; i < report.cases.size(); ++i) {
    const Json& test = json.at("tests").at(i);
    const CaseResult& result = report.cases[i];
    require(test.at("name").get<std::string>() == bounded(result.info).id.name &&
                test.at("outcome").get<std::string>() == name_of(result.outcome) &&
                test.at("blamed_ranks").get<std::vector<int>>() == result.blamed_ranks,
            "result.json has each test's name, outcome and blame");
  }
}

bool is_plain_text(const std::string& text) { return printable(text, std::string::npos) == text; }

}  // namespace

void check_reports(const Report& report, bool strict_junit) {
  check_verdict(report);
  check_merged_junit(report, strict_junit);
  check_result_json(report);
  require(is_plain_text(summary_markdown(report)), "summary.md is plain text");

  std::string csv = measurements_csv(report);
  std::erase(csv, '\r');
  require(is_plain_text(csv), "measurements.csv is plain text");

  const std::string data = html::data(report);
  require(Json::accept(data) && data.find('<') == std::string::npos,
          "the data of report.html is JSON that cannot end its element");
  // Where a test can say "<x", the page cannot.
  require(html::page(report, {}).find("<x") == std::string::npos, "report.html escapes all text");
}

void check_rank_files(const std::vector<RankReport>& ranks, bool strict_junit) {
  std::vector<RankReport> files;
  for (const RankReport& rank : ranks) {
    const std::string text = rank_junit(rank, strict_junit);
    require(outline_of(text).has_value(), "a rank's file is well-formed");
    const RankReport& read = files.emplace_back(parse_junit(text));
    require(read.unreadable.empty() == rank.unreadable.empty(), "a rank's file can be read back");
    if (!read.unreadable.empty()) continue;
    const auto alike = [](const RankCase& a, const RankCase& b) {
      return bounded(a.info).id == b.info.id && a.result.outcome == b.result.outcome &&
             a.result.held_up == b.result.held_up;
    };
    require(std::equal(rank.cases.begin(), rank.cases.end(), read.cases.begin(), read.cases.end(),
                       alike),
            "a rank's file is read back to the same tests and outcomes");
  }

  // Names that differ only in what reports spell out or cut are one name in a file.
  std::vector<RankReport> as_named = ranks;
  for (RankReport& rank : as_named) {
    for (RankCase& entry : rank.cases) entry.info = bounded(entry.info);
  }
  const Report direct = merge(std::move(as_named), {});
  const Report merged = merge(std::move(files), {});
  const auto alike = [](const CaseResult& a, const CaseResult& b) {
    return a.outcome == b.outcome && a.blamed_ranks == b.blamed_ranks &&
           is_failure(a) == is_failure(b);
  };
  require(std::equal(direct.cases.begin(), direct.cases.end(), merged.cases.begin(),
                     merged.cases.end(), alike),
          "the ranks' files merge to the same outcomes and blame");
}

}  // namespace muster::fuzz
