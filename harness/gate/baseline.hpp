#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// A test and the hardware that it ran on. Times are compared only between keys that fit.
struct BaselineKey {
  std::string test;
  int world_size = 0;
  std::string gpu;  ///< the model; empty without GPUs
  bool shared = false;
  std::string binary;     ///< empty in format 1, and then fits any
  std::string processor;  ///< the model. Empty for GPU times and in format 1, and then fits any
  auto operator<=>(const BaselineKey&) const = default;

  bool is_same_test(const BaselineKey& other) const;
  bool is_same_machine(const BaselineKey& other) const;
  bool fits(const BaselineKey& other) const;

  /// As "4 ranks sharing NVIDIA H100".
  std::string hardware() const;
  /// As "Gemm.Speed of kernel_tests, at 4 ranks sharing NVIDIA H100".
  std::string describe() const;
};

struct Timing {
  std::vector<double> medians;      ///< in seconds, one from each process
  std::optional<double> tolerance;  ///< the measurement's own, in percent
  bool is_undeclared = false;       ///< at a point that only --axis gave its test
};

/// By the name of their measurement.
using Timings = std::map<std::string, Timing>;

/// A test that ran and measured nothing has an entry without timings.
using Baseline = std::map<BaselineKey, Timings>;

/// Those of the key's test, on any hardware. Where several fit a key, the most exact comes last.
std::vector<const Baseline::value_type*> entries_of_test(const Baseline& baseline,
                                                         const BaselineKey& key);

/// The timings of all entries that fit the key.
Timings timings_for(const Baseline& baseline, const BaselineKey& key);

/// The models among these GPUs, as "NVIDIA H100". Empty for none.
std::string model_of(const std::vector<Gpu>& gpus);

/// The models of the processors of these nodes, or of the whole machine if none are given.
std::string processors_of(const Machine& machine, const std::vector<NodeShare>& nodes = {});

/// By binary and test, as a baseline spells them.
using AxesOfTests = std::map<std::pair<std::string, std::string>, std::vector<Axis>>;

/// Adds those of the report's tests that it does not have yet.
void add_axes(const Report& report, AxesOfTests& axes);

/// Whether the entry is at a point that its test did not sweep, with these axes, but could.
bool is_left_out(const AxesOfTests& axes, const BaselineKey& key, const Timings::value_type& entry);

/// Adds what a run measured, and which of its tests ran without measuring.
void add_measurements(const Report& report, Baseline& baseline);

}  // namespace muster
