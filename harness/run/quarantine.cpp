#include "harness/run/quarantine.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/output_folder.hpp"
#include "reporters/text/encoding.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

bool is_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  const auto part = [&](std::size_t at, std::size_t size) {
    return parse_number<unsigned>(text.substr(at, size)).value_or(0);
  };
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(part(0, 4))),
                                         std::chrono::month(part(5, 2)),
                                         std::chrono::day(part(8, 2)));
  return part(0, 4) > 0 && date.ok();
}

/// Why the line cannot stand; empty if it can.
std::string fault_in(std::string_view filter, std::string_view date) {
  if (!is_date(date)) return "expected a date such as 2026-01-31, not '" + std::string(date) + "'";
  if (filter.starts_with('-'))
    return "a filter that starts with - would quarantine every other test. Name the tests";
  const auto is_foreign = [](unsigned char c) { return c < ' ' || c > '~'; };
  if (std::any_of(filter.begin(), filter.end(), is_foreign))
    return "the filter has a character outside ASCII. If a test's name has it too, write * for it";
  if (filter.starts_with('"') || filter.starts_with('\'')) return "write the filter without quotes";
  return {};
}

}  // namespace

Quarantine::Quarantine(std::string_view text, const std::string& origin, const std::string& today) {
  constexpr std::string_view keyword = " until ";
  std::string plain = boost::replace_all_copy(std::string(text), "\r\n", "\n");
  std::replace(plain.begin(), plain.end(), '\r', '\n');
  std::replace(plain.begin(), plain.end(), '\t', ' ');
  int number = 0;
  for (const std::string& whole : split(plain, '\n')) {
    const std::string place = origin + ":" + std::to_string(++number) + ": ";
    const std::string_view line = trim(std::string_view(whole).substr(0, whole.find(" #")));
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t at = line.rfind(keyword);
    if (at == std::string_view::npos) {
      throw UsageError(place + "expected FILTER until YYYY-MM-DD, not '" +
                       printable_line(line, 200) + "'");
    }
    const std::string filter(trim(line.substr(0, at)));
    const std::string date(trim(line.substr(at + keyword.size())));
    if (const std::string fault = fault_in(filter, date); !fault.empty())
      throw UsageError(place + printable_line(fault));
    if (date >= today) {
      lines_.push_back({filter, Filter(filter), date});
    } else {
      expired_.push_back(join({place + "the quarantine of", filter, "ended on", date}, " "));
    }
  }
}

std::string Quarantine::date_for(const std::string& test, bool by_name) const {
  std::string date;
  for (const Line& line : lines_) {
    // A filter cannot spell a name that holds : or -, as pytest's do.
    if (line.date > date && (line.text == test || (!by_name && line.filter.matches(test))))
      date = line.date;
  }
  return date;
}

Quarantine read_quarantine(const std::string& path) {
  return {read_text_file(path), path, utc_now("%Y-%m-%d")};
}

}  // namespace muster
