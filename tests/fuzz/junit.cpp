#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/merge.hpp"
#include "core/text/phrases.hpp"
#include "reporters/junit/reader.hpp"
#include "tests/fuzz/reports.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/xml_outline.hpp"

namespace muster::fuzz {
namespace {

/// XML does not allow it, so it can part the files of one input.
constexpr char form_feed = '\f';

/// Muster reads more than Expat does, such as bad bytes. Where both read a file, they must agree.
void check_against_expat(const std::string& bytes, const RankReport& report) {
  const std::optional<XmlOutline> outline = outline_of(bytes);
  if (!outline) return;
  // Expat takes a NUL in the first two bytes for UTF-16.
  if (bytes.find('\0') < 2) {
    require(!report.unreadable.empty(), "UTF-16 without a byte order mark is refused");
    return;
  }
  if (!report.unreadable.empty()) {
    const bool is_junit = outline->root == "testsuite" || outline->root == "testsuites";
    const bool is_own = report.unreadable.find("muster") != std::string::npos ||
                        bytes.find("muster") != std::string::npos;
    require(!is_junit || is_own || outline->has_doctype || outline->depth > max_junit_depth,
            "well-formed JUnit within the limits is read");
    return;
  }
  require(report.cases.size() >= outline->cases, "no case is lost");
  require(outline->depth <= max_junit_depth, "a file that is too deep is refused");
  if (outline->failures > 0 && std::max(report.rank, report.rank_count) <= most_ranks) {
    require(merge({report}, {}).verdict == Verdict::failed, "a failure in a file fails the run");
  }
}

}  // namespace

bool junit(std::string_view bytes) {
  std::vector<RankReport> ranks;
  bool all_read = true;
  bool too_many = false;
  for (const std::string& file : split(bytes, form_feed)) {
    const RankReport& report = ranks.emplace_back(parse_junit(file));
    check_against_expat(file, report);
    all_read = all_read && report.unreadable.empty();
    too_many = too_many || std::max(report.rank, report.rank_count) > most_ranks;
  }
  if (too_many || std::ssize(ranks) > most_ranks) return all_read;

  Report report;
  try {
    report = merge(ranks, {});
  } catch (const UsageError&) {
    require(std::any_of(ranks.begin(), ranks.end(), [](const auto& one) { return one.rank; }),
            "only files that state their ranks can claim the same one");
    return false;
  }
  require(all_read || report.verdict == Verdict::failed, "an unreadable file fails the run");
  // Most mutations break the XML, and writing the same reports for each would take most of the
  // time.
  if (std::all_of(ranks.begin(), ranks.end(), [](const auto& one) { return one.cases.empty(); })) {
    return all_read;
  }
  const bool strict = bytes.size() % 2 == 0;
  check_reports(report, strict);
  check_rank_files(ranks, strict);
  return all_read;
}

}  // namespace muster::fuzz
