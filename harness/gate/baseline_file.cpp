#include "harness/gate/baseline_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <system_error>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/text/numbers.hpp"
#include "reporters/data/json_text.hpp"
#include "reporters/text/encoding.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Json = nlohmann::json;

constexpr double microseconds = 1e6;

/// The library would turn 2.5, true or 4294967298 into an int, and not name a field that is wrong.
template <typename Fits>
const Json& field(const Json& object, const char* name, const char* expected, Fits fits) {
  if (!object.contains(name)) throw std::invalid_argument(fmt::format("{} is missing", name));
  const Json& value = object.at(name);
  if (!std::invoke(fits, value)) {
    throw std::invalid_argument(fmt::format("{} must be {}", name, expected));
  }
  return value;
}

bool is_between(const Json& value, double least, double most) {
  return value.is_number() && value.get<double>() >= least && value.get<double>() <= most;
}

int count_in(const Json& object, const char* name) {
  return field(object, name, "a whole number above 0", [](const Json& value) {
    return is_between(value, 1, std::numeric_limits<int>::max()) &&
           value.get<double>() == value.get<int>();
  });
}

std::string as_saved(const std::string& name) { return printable_line(name, std::string::npos); }

/// Normalised, so that a raw and a spelled-out form of one name are the same key.
std::string name_in(const Json& entry, const char* name) {
  return as_saved(field(entry, name, "a string", &Json::is_string));
}

/// Beyond these bounds a ratio of two times can overflow, and then no slowdown would fail.
bool are_times(const Json& list) {
  const auto is_time = [](const Json& median) { return is_between(median, 1e-9, 1e15); };
  return list.is_array() && !list.empty() && std::all_of(list.begin(), list.end(), is_time);
}

bool is_percentage(const Json& value) {
  return is_between(value, 0, std::numeric_limits<double>::max());
}

void add_entry(const Json& entry, Baseline& baseline) {
  const auto optional_name = [&](const char* name) {
    return entry.contains(name) ? name_in(entry, name) : "";
  };
  const BaselineKey where{
      name_in(entry, "test"),  count_in(entry, "world_size"),
      name_in(entry, "gpu"),   field(entry, "shared", "true or false", &Json::is_boolean),
      optional_name("binary"), optional_name("processor")};
  Timing timing;
  for (const double median :
       field(entry, "medians_us", "a list of one or more times from 1e-9 to 1e15", are_times)) {
    timing.medians.push_back(median / microseconds);
  }
  if (entry.contains("tolerance")) {
    timing.tolerance =
        field(entry, "tolerance", "a number, 0 or more", is_percentage).get<double>();
  }
  if (entry.contains("undeclared"))
    timing.is_undeclared = field(entry, "undeclared", "true or false", &Json::is_boolean);
  if (!baseline[where].emplace(name_in(entry, "measurement"), std::move(timing)).second) {
    throw std::invalid_argument("it repeats an earlier one");
  }
}

}  // namespace

std::string baseline_json(const Baseline& baseline) {
  JsonListWriter entries(
      {{"format", baseline_format}, {"measurements", nlohmann::ordered_json::array()}}, 2);
  for (const auto& [where, timings] : baseline) {
    for (const auto& [name, timing] : timings) {
      std::vector<double> medians = timing.medians;
      std::sort(medians.begin(), medians.end());
      nlohmann::ordered_json entry = {{"test", as_saved(where.test)},
                                      {"measurement", as_saved(name)}};
      if (!where.binary.empty()) entry["binary"] = as_saved(where.binary);
      entry.update({{"world_size", where.world_size},
                    {"gpu", as_saved(where.gpu)},
                    {"shared", where.shared}});
      if (!where.processor.empty()) entry["processor"] = as_saved(where.processor);
      if (timing.tolerance) entry["tolerance"] = *timing.tolerance;
      if (timing.is_undeclared) entry["undeclared"] = true;
      for (const double median : medians) {
        entry["medians_us"].push_back(
            parse_number<double>(fmt::format("{:.5g}", median * microseconds)).value_or(0));
      }
      entries.add(entry);
    }
  }
  return entries.finish();
}

Baseline parse_baseline(std::string_view bytes, const std::string& origin) {
  std::string place = "the baseline " + origin;
  try {
    const Json json = Json::parse(to_utf8(std::string(bytes)));
    if (const int format = count_in(json, "format"); format > baseline_format) {
      throw UsageError(fmt::format("{} has format {}, and this muster reads formats up to {}",
                                   place, format, baseline_format));
    }
    Baseline baseline;
    int number = 0;
    for (const Json& entry : field(json, "measurements", "a list", &Json::is_array)) {
      place = fmt::format("measurement {} of the baseline {}", ++number, origin);
      add_entry(entry, baseline);
    }
    return baseline;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    const std::size_t prefix = cause.starts_with("[json.") ? cause.find("] ") + 2 : 0;
    throw UsageError(
        fmt::format("{} is damaged: {}", place, printable_line(cause.substr(prefix), 400)));
  }
}

Baseline read_baseline(const std::string& path) {
  constexpr std::size_t largest = 64 << 20;
  try {
    const std::string bytes = read_file(path, largest);
    if (bytes.size() > largest) throw UsageError("the baseline " + path + " is larger than 64 MiB");
    return parse_baseline(bytes, path);
  } catch (const std::system_error& error) {
    throw UsageError("cannot read the baseline " + path + ": " + error.what());
  }
}

}  // namespace muster
