#include "reporters/text/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <tuple>

#include "core/text/numbers.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr std::size_t max_series_name_bytes = 300;

/// The name that the instances of a parameterised test share.
std::string source_name_of(const CaseInfo& info) {
  const std::string& name = info.id.name;
  return name.substr(
      0, info.suite.empty() ? name.find('[', name.find("::")) : name.find('/', info.suite.size()));
}

/// Empty if no axis has two numbers, and nothing but numbers.
std::string longest_axis_of(const CaseResult& test) {
  std::map<std::string, std::set<double>> numbers;
  std::set<std::string> with_texts;
  for (const MeasurementRecord& record : test.measurements()) {
    for (const auto& [axis, value] : PointName::of(record.name).point) {
      if (const auto number = parse_number<double>(value)) {
        numbers[axis].insert(*number);
      } else {
        with_texts.insert(axis);
      }
    }
  }
  std::string longest;
  std::size_t most = 1;
  for (const auto& [axis, values] : numbers) {
    if (with_texts.contains(axis) || values.size() <= most) continue;
    longest = axis;
    most = values.size();
  }
  return longest;
}

class SweepBuilder {
 public:
  explicit SweepBuilder(const std::vector<Measured>& all) : titles_(all) {}

  void add(const Measured& entry, const std::string& axis) {
    const auto& [test, record] = entry;
    const CaseInfo& info = test->info;
    PointName name = PointName::of(record->name);
    const auto place = parse_number<double>(value_on(axis, *record));
    if (!place && !(std::isfinite(record->bytes) && record->bytes > 0)) return;
    std::erase_if(name.point, [&](const auto& at) { return at.first == axis; });

    const std::string& suite = info.suite.empty() ? info.id.binary : info.suite;
    const auto [sweep, is_new_sweep] = sweep_places_.try_emplace(
        {place ? test : nullptr, info.id.binary, suite, info.id.world_size, info.id.repeat,
         info.commit, record->gpu, record->shared},
        sweeps_.size());
    if (is_new_sweep)
      sweeps_.push_back({titles_.of(place ? info.id.name : suite, entry), place ? axis : ""});
    std::vector<Series>& series = sweeps_[sweep->second].series;
    const auto [at, is_new] = series_places_.try_emplace(
        {sweep->second, name.text(), source_name_of(info), record->mode, record->processor},
        series.size());
    if (is_new) series.push_back({name.text()});
    series[at->second].points[place.value_or(record->bytes)].push_back(record);
  }

  std::vector<Sweep> finish() && {
    for (const auto& [key, at] : series_places_) {
      const auto& [sweep, name, test, mode, processor] = key;
      Series& series = sweeps_[sweep].series[at];
      const bool is_by_size = sweeps_[sweep].axis.empty();
      // A suite's tests may use the same names.
      if (is_by_size && has_namesake(key)) series.name = (test + ": ").append(name);
      series.name = printable_line(series.name, max_series_name_bytes);
      if (is_by_size && series.points.size() < 2) series.points.clear();
    }
    for (Sweep& sweep : sweeps_)
      std::erase_if(sweep.series, [](const Series& series) { return series.points.empty(); });
    std::erase_if(sweeps_, [](const Sweep& sweep) { return sweep.series.empty(); });
    return std::move(sweeps_);
  }

 private:
  using SweepKey = std::tuple<const CaseResult*, std::string, std::string, int, int, std::string,
                              std::string, bool>;
  using SeriesKey = std::tuple<std::size_t, std::string, std::string, std::string, std::string>;

  bool has_namesake(const SeriesKey& key) const {
    const auto is_namesake = [&](auto other) {
      return other != series_places_.end() && std::get<0>(other->first) == std::get<0>(key) &&
             std::get<1>(other->first) == std::get<1>(key);
    };
    const auto own = series_places_.find(key);
    return is_namesake(std::next(own)) ||
           (own != series_places_.begin() && is_namesake(std::prev(own)));
  }

  TestTitles titles_;
  std::vector<Sweep> sweeps_;
  std::map<SweepKey, std::size_t> sweep_places_;
  std::map<SeriesKey, std::size_t> series_places_;
};

}  // namespace

bool Series::is_curve() const {
  return std::all_of(points.begin(), points.end(),
                     [](const auto& point) { return point.second.size() == 1; });
}

std::string Sweep::place_text(double place) const {
  return axis.empty() ? bytes_text(place) : real_axis_text(place);
}

std::vector<Sweep> sweeps_of(const std::vector<Measured>& all) {
  SweepBuilder builder(all);
  const CaseResult* test = nullptr;
  std::string axis;
  for (const Measured& entry : all) {
    if (std::exchange(test, entry.test) != entry.test) axis = longest_axis_of(*test);
    builder.add(entry, axis);
  }
  return std::move(builder).finish();
}

}  // namespace muster
