#include "reporters/junit/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstddef>

#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

/// Zero for NaN and for more than thirty years, so that sums stay finite.
double plausible(double seconds) { return seconds > 0 && seconds < 1e9 ? seconds : 0; }

}  // namespace

std::optional<int> whole_number(std::string_view text) {
  const std::optional<int> value = parse_number<int>(text);
  return value >= 0 ? value : std::nullopt;
}

std::string junit_time(Seconds duration) {
  return fmt::format("{:.3f}", plausible(duration.count()));
}

Seconds seconds_in(std::string_view text) {
  std::string digits(trim(text));
  if (const std::size_t comma = digits.rfind(','); comma != std::string_view::npos) {
    const std::size_t dot = digits.rfind('.');
    // "1,234" could be either. The schema says thousands.
    const bool is_decimal = dot == std::string_view::npos
                                ? digits.size() - comma != 4 || digits.starts_with("0,")
                                : dot < comma;
    std::erase(digits, is_decimal ? '.' : ',');
    std::replace(digits.begin(), digits.end(), ',', '.');
  }
  double seconds = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
  return Seconds(plausible(seconds));
}

std::optional<Note> located_note(std::string_view text) {
  const std::size_t end = text.find('\n');
  const std::string_view place = text.substr(0, end);
  const std::size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<int> line = whole_number(place.substr(colon + 1));
  if (!line) return std::nullopt;
  return Note{std::string(place.substr(0, colon)), *line,
              std::string(end == std::string_view::npos ? "" : text.substr(end + 1))};
}

}  // namespace muster
