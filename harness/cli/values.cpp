#include "harness/cli/values.hpp"

#include "core/model/error.hpp"
#include "core/model/needs.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

[[noreturn]] void refuse(const std::string& text, const std::string& wanted) {
  throw UsageError("expected " + wanted + ", not '" + text + "'");
}

}  // namespace

int read_count(const std::string& text, int least, int most) {
  const auto count = parse_number<int>(text);
  if (!count || *count < least || *count > most) {
    refuse(text, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return *count;
}

double read_amount(const std::string& text) {
  const auto amount = parse_number<double>(text);
  if (!amount || *amount < 0) refuse(text, "a number of 0 or more");
  return *amount;
}

RankSet read_ranks(const std::string& text) {
  RankSet set{.all = text == "all"};
  if (set.all) return set;
  for (const std::string& range : split(text.empty() ? "," : text, ',')) {
    const std::size_t dash = range.find('-');
    const auto first = parse_number<int>(trim(range.substr(0, dash)));
    const auto last =
        dash == std::string::npos ? first : parse_number<int>(trim(range.substr(dash + 1)));
    if (!first || !last || *first > *last || *last >= largest_world)
      refuse(text, "all, or ranks such as 0,2-3");
    for (int rank = *first; rank <= *last; ++rank) set.ranks.insert(rank);
  }
  return set;
}

double read_percent(const std::string& text) {
  return read_amount(text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
}

std::string not_empty(const std::string& text) {
  if (text.empty()) throw UsageError("expected a value");
  return text;
}

}  // namespace muster
