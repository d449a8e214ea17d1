#pragma once

// The named parameters that a speed case sweeps. The runner and the ranks share these rules, and
// fixtures/python/muster/_axes.py follows them.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

/// One value on each of a test's axes, as (axis, value).
using AxisValues = std::vector<std::pair<std::string, std::string>>;

/// Each value has one spelling, so that equal values are equal texts.
struct Axis {
  enum class Kind : std::uint8_t { integer, real, text, open_text };
  std::string name;
  Kind kind = Kind::integer;
  std::vector<std::string> declared;
  std::vector<std::string> chosen;  ///< by --axis; empty without it
  bool operator==(const Axis&) const = default;

  const std::vector<std::string>& values() const { return chosen.empty() ? declared : chosen; }
};

/// One --axis, with its ranges and powers spelled out.
struct AxisOverride {
  std::string name;
  std::vector<std::string> values;
  bool is_from_file = false;  ///< a key of muster.toml

  /// As "n=[1,2,4]".
  std::string text() const;
};

/// How the runner gives ranks the overrides: the text of each on a line.
inline constexpr const char* axes_variable = "MUSTER_AXES";

/// 15 digits, so that 0.1 + 0.2 is the same point as 0.3.
std::string real_axis_text(double value);

// The next four throw UsageError.

/// Reads the value of the need `axis`: the kind, the name and the values, with NUL between them.
Axis parse_axis(std::string_view declaration);

AxisOverride parse_axis_override(std::string_view text);

/// The last override of an axis counts.
void apply_overrides(const std::vector<AxisOverride>& overrides, std::vector<Axis>& axes);

std::size_t count_points(const std::vector<Axis>& axes);

/// The last axis varies fastest.
AxisValues point_at(const std::vector<Axis>& axes, std::size_t index);

/// As "n=4,kind=ring".
std::string point_text(const AxisValues& point);

/// A measurement at a point is named "copy[n=4,kind=ring]". Whatever goes by names, as baselines
/// and JUnit do, then takes each point for a measurement of its own.
struct PointName {
  std::string label;
  AxisValues point;  ///< empty outside a sweep

  static PointName of(const std::string& name);
  std::string text() const;
};

/// Whether the measurement is at a point that the test declares, or at none.
bool is_declared_point(const std::vector<Axis>& axes, const std::string& measurement);

/// Whether a baseline has the measurement at a point that this run does not sweep, and a run with
/// other overrides would. `was_undeclared` says that only an override had put it there.
bool is_left_out(const std::vector<Axis>& axes, const std::string& measurement,
                 bool was_undeclared);

/// What a test that passed with these measurements has failed to sweep, a sentence each.
std::vector<std::string> unswept(const std::vector<Axis>& axes,
                                 const std::vector<std::string>& measurements);

}  // namespace muster
