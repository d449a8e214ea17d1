#include "core/model/axes.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using AxisTexts = std::vector<std::string>;

constexpr std::size_t most_axis_values = 1000;
constexpr std::size_t most_points = 10000;
constexpr std::size_t longest_axis_word = 64;

bool is_axis_name(std::string_view name) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  return !name.empty() && name.size() <= longest_axis_word && is_letter(name.front()) &&
         std::all_of(name.begin(), name.end(),
                     [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

/// Braces would be filled in as placeholders, and differently on each rank.
bool is_axis_value(std::string_view value) {
  return !value.empty() && value.size() <= longest_axis_word && trim(value) == value &&
         value.find_first_of(",=[]{}") == std::string_view::npos &&
         std::all_of(value.begin(), value.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

void check_axis_words(const std::string& name, const AxisTexts& values) {
  if (!is_axis_name(name)) {
    throw UsageError(
        "the name of an axis is 1 to 64 letters, digits and underscores, and starts "
        "with no digit, unlike '" +
        name + "'");
  }
  if (values.empty()) throw UsageError("the axis " + name + " has no values");
  if (values.size() > most_axis_values)
    throw UsageError("the axis " + name + " has more than 1000 values");
  const auto bad = std::find_if_not(values.begin(), values.end(), is_axis_value);
  if (bad == values.end()) return;
  throw UsageError("a value of the axis " + name +
                   " is 1 to 64 printable ASCII characters, with "
                   "none of ,=[]{} and no space at either end, unlike '" +
                   *bad + "'");
}

bool has_value(const AxisTexts& values, const std::string& value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

std::string spelling_on(const Axis& axis, const std::string& value) {
  const auto refuse = [&](const std::string& wanted) {
    return UsageError("the axis " + axis.name + " takes " + wanted + ", not '" + value + "'");
  };
  if (axis.kind == Axis::Kind::integer) {
    if (const auto number = parse_number<std::int64_t>(value)) return std::to_string(*number);
    throw refuse("whole numbers of 64 bits");
  }
  if (axis.kind == Axis::Kind::real) {
    if (const auto number = parse_number<double>(value)) return real_axis_text(*number);
    throw refuse("finite numbers");
  }
  // A test that tells its cases apart by `if` and `else` would time a misspelt one as the last.
  if (axis.kind == Axis::Kind::text && !axis.declared.empty() && !has_value(axis.declared, value))
    throw refuse("only " + join(axis.declared, ", "));
  return value;
}

AxisTexts spellings_on(const Axis& axis, const AxisTexts& values) {
  AxisTexts spelt;
  for (const std::string& value : values) {
    std::string text = spelling_on(axis, value);
    if (has_value(spelt, text))
      throw UsageError("the axis " + axis.name + " has the value " + text + " twice");
    spelt.push_back(std::move(text));
  }
  return spelt;
}

/// START, STOP and STEP, if all the pieces are numbers of this type.
template <class Number>
std::optional<std::array<Number, 3>> range_bounds(const AxisTexts& pieces) {
  std::array<Number, 3> bounds = {0, 0, 1};
  if (pieces.size() < 2 || pieces.size() > bounds.size()) return std::nullopt;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const auto number = parse_number<Number>(trim(pieces[i]));
    if (!number) return std::nullopt;
    bounds.at(i) = *number;
  }
  if (bounds[2] <= 0 || bounds[0] > bounds[1])
    throw UsageError("the range " + join(pieces, ":") + " must rise, by a step above 0");
  return bounds;
}

/// Stops one value beyond the limit, which the caller then refuses.
AxisTexts listed_values(std::string_view list) {
  AxisTexts values;
  const AxisTexts pieces = split(list, ':');
  if (const auto whole = range_bounds<std::int64_t>(pieces)) {
    auto [value, stop, step] = *whole;
    do {
      values.push_back(std::to_string(value));
    } while (values.size() <= most_axis_values && !__builtin_add_overflow(value, step, &value) &&
             value <= stop);
  } else if (const auto real = range_bounds<double>(pieces)) {
    const auto [start, stop, step] = *real;
    // In binary, a whole number of steps may fall just short of the stop, or of 0.
    constexpr double slack = 1e-9;
    const double steps = std::min((stop - start) / step + slack, double{most_axis_values});
    const double scale = std::max(std::abs(start), std::abs(stop));
    const double unit = scale > 0 ? std::pow(10, std::floor(std::log10(scale)) - 12) : 1;
    for (int i = 0; i <= steps; ++i)
      values.push_back(real_axis_text(std::round((start + i * step) / unit) * unit));
  } else {
    for (const std::string& value : split(list, ',')) values.emplace_back(trim(value));
  }
  return values;
}

std::string power_of_two_text(const std::string& exponent) {
  const auto power = parse_number<int>(exponent);
  if (!power || *power < 0 || *power > 62)
    throw UsageError("[pow2] takes exponents from 0 to 62, not '" + exponent + "'");
  return std::to_string(std::int64_t{1} << *power);
}

/// Whether the point has just these axes, and each of its values passes the test.
template <class Test>
bool is_on_axes(const std::vector<Axis>& axes, const AxisValues& point, Test test) {
  return std::equal(axes.begin(), axes.end(), point.begin(), point.end(),
                    [&](const Axis& axis, const auto& at) {
                      return axis.name == at.first && test(axis, at.second);
                    });
}

bool is_swept_value(const Axis& axis, const std::string& value) {
  return has_value(axis.values(), value);
}

}  // namespace

std::string real_axis_text(double value) {
  std::array<char, 32> digits{};
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size(),
                                  value == 0 ? 0.0 : value, std::chars_format::general, 15)
                        .ptr;
  return {digits.data(), end};
}

std::string AxisOverride::text() const { return name + "=[" + join(values, ",") + "]"; }

Axis parse_axis(std::string_view declaration) {
  const AxisTexts words = split(declaration, '\0');
  constexpr std::array<std::string_view, 4> kinds = {"integer", "real", "text", "open_text"};
  const auto* const kind =
      words.size() < 2 ? kinds.end() : std::find(kinds.begin(), kinds.end(), words[0]);
  if (kind == kinds.end())
    throw UsageError("only a test can declare an axis. --axis changes its values");
  Axis axis{words[1], static_cast<Axis::Kind>(kind - kinds.begin())};
  const AxisTexts values(words.begin() + 2, words.end());
  check_axis_words(axis.name, values);
  axis.declared = spellings_on(axis, values);
  return axis;
}

AxisOverride parse_axis_override(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw UsageError("expected NAME=VALUES, as n=[1,2,4], n=[2:10:2] or n[pow2]=[10:20], not '" +
                     std::string(text) + "'");
  }
  std::string_view name = trim(text.substr(0, equals));
  std::string_view list = trim(text.substr(equals + 1));
  constexpr std::string_view pow2 = "[pow2]";
  const bool are_exponents = name.ends_with(pow2);
  if (are_exponents) name = trim(name.substr(0, name.size() - pow2.size()));
  if (list.starts_with('[') && list.ends_with(']')) list = trim(list.substr(1, list.size() - 2));
  AxisOverride given{std::string(name), listed_values(list)};
  check_axis_words(given.name, given.values);
  if (are_exponents)
    std::transform(given.values.begin(), given.values.end(), given.values.begin(),
                   power_of_two_text);
  return given;
}

void apply_overrides(const std::vector<AxisOverride>& overrides, std::vector<Axis>& axes) {
  for (Axis& axis : axes) {
    const auto last = std::find_if(overrides.rbegin(), overrides.rend(),
                                   [&](const AxisOverride& one) { return one.name == axis.name; });
    if (last != overrides.rend()) axis.chosen = spellings_on(axis, last->values);
  }
  count_points(axes);
}

std::size_t count_points(const std::vector<Axis>& axes) {
  std::size_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.values().size();
    if (count > most_points) throw UsageError("the axes have more than 10000 points");
  }
  return count;
}

AxisValues point_at(const std::vector<Axis>& axes, std::size_t index) {
  AxisValues point(axes.size());
  for (std::size_t at = axes.size(); at-- > 0;) {
    const AxisTexts& values = axes[at].values();
    point[at] = {axes[at].name, values[index % values.size()]};
    index /= values.size();
  }
  return point;
}

std::string point_text(const AxisValues& point) {
  AxisTexts parts;
  for (const auto& [axis, value] : point) parts.push_back((axis + "=").append(value));
  return join(parts, ",");
}

PointName PointName::of(const std::string& name) {
  const std::size_t open = name.rfind('[');
  if (open == std::string::npos || open == 0 || !name.ends_with(']')) return {name};
  AxisValues point;
  std::set<std::string> seen;
  for (const std::string& part : split(name.substr(open + 1, name.size() - open - 2), ',')) {
    const AxisTexts sides = split(part, '=');
    if (sides.size() != 2 || !is_axis_name(sides[0]) || !is_axis_value(sides[1]) ||
        !seen.insert(sides[0]).second)
      return {name};
    point.emplace_back(sides[0], sides[1]);
  }
  return {point.empty() ? name : name.substr(0, open), point};
}

std::string PointName::text() const {
  return point.empty() ? label : label + "[" + point_text(point) + "]";
}

bool is_declared_point(const std::vector<Axis>& axes, const std::string& measurement) {
  const AxisValues point = PointName::of(measurement).point;
  return !is_on_axes(axes, point, is_swept_value) ||
         is_on_axes(axes, point, [](const Axis& axis, const std::string& value) {
           return has_value(axis.declared, value);
         });
}

bool is_left_out(const std::vector<Axis>& axes, const std::string& measurement,
                 bool was_undeclared) {
  const AxisValues point = PointName::of(measurement).point;
  return !is_on_axes(axes, point, is_swept_value) &&
         is_on_axes(axes, point, [&](const Axis& axis, const std::string& value) {
           return was_undeclared || has_value(axis.declared, value);
         });
}

std::vector<std::string> unswept(const std::vector<Axis>& axes,
                                 const std::vector<std::string>& measurements) {
  if (axes.empty()) return {};
  std::set<AxisValues::value_type> measured;
  for (const std::string& name : measurements) {
    const AxisValues point = PointName::of(name).point;
    if (is_on_axes(axes, point, is_swept_value)) measured.insert(point.begin(), point.end());
  }
  if (measured.empty()) {
    return {"the test has the axis " + axes.front().name +
            ", but measured at none of its points. Measure in a loop over muster's sweep()"};
  }
  AxisTexts faults;
  for (const Axis& axis : axes) {
    AxisTexts missing = axis.chosen;
    std::erase_if(missing, [&](const std::string& value) {
      return measured.contains({axis.name, value});
    });
    if (missing.empty()) continue;
    faults.push_back("--axis asks for " + AxisOverride{axis.name, missing}.text() +
                     ", where the test measured nothing");
  }
  return faults;
}

}  // namespace muster
