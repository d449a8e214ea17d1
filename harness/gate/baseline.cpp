#include "harness/gate/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/text/phrases.hpp"
#include "reporters/encoding.hpp"
#include "reporters/printable.hpp"

namespace muster {
namespace {

using Json = nlohmann::json;

constexpr double microseconds = 1e6;

std::string in_quotes(const std::string& text) {
  return Json(printable_line(text, std::string::npos)).dump();
}

void add_entry(const Json& entry, Baseline& baseline) {
  const Circumstance where{entry.at("test"), entry.at("world_size"), entry.at("gpu"),
                           entry.at("shared")};
  Timing timing{entry.at("medians_us").get<std::vector<double>>(), {}};
  if (entry.contains("tolerance")) timing.tolerance = entry.at("tolerance").get<double>();
  const auto is_time = [](double median) { return std::isfinite(median) && median > 0; };
  if (timing.medians.empty() ||
      !std::all_of(timing.medians.begin(), timing.medians.end(), is_time)) {
    throw std::invalid_argument("medians_us must hold one or more times above 0");
  }
  if (where.world_size < 1 || timing.tolerance.value_or(0) < 0)
    throw std::invalid_argument("a number is out of range");
  for (double& median : timing.medians) median /= microseconds;
  if (!baseline[where].emplace(entry.at("measurement"), std::move(timing)).second) {
    throw std::invalid_argument("it repeats an earlier one");
  }
}

}  // namespace

std::string Circumstance::hardware() const {
  return counted(world_size, "rank") +
         (gpu.empty() ? " without a GPU" : (shared ? " sharing " : " on ") + gpu);
}

std::string model_of(const std::vector<Gpu>& gpus) {
  std::set<std::string> models;
  for (const Gpu& gpu : gpus) models.insert(gpu.name.empty() ? "an unknown GPU" : gpu.name);
  return join({models.begin(), models.end()}, " + ");
}

std::string baseline_json(const Baseline& baseline) {
  std::vector<std::string> lines;
  for (const auto& [where, timings] : baseline) {
    for (const auto& [name, timing] : timings) {
      std::vector<double> medians = timing.medians;
      std::sort(medians.begin(), medians.end());
      std::vector<std::string> numbers;
      numbers.reserve(medians.size());
      for (const double median : medians)
        numbers.push_back(fmt::format("{:.5g}", median * microseconds));
      lines.push_back(fmt::format(
          R"(    {{"test": {}, "measurement": {}, "world_size": {}, "gpu": {}, "shared": {}, {}"medians_us": [{}]}})",
          in_quotes(where.test), in_quotes(name), where.world_size, in_quotes(where.gpu),
          where.shared,
          timing.tolerance ? fmt::format(R"("tolerance": {}, )", *timing.tolerance) : "",
          join(numbers, ", ")));
    }
  }
  return fmt::format("{{\n  \"format\": {},\n  \"measurements\": [\n{}\n  ]\n}}\n", baseline_format,
                     join(lines, ",\n"));
}

Baseline parse_baseline(std::string_view bytes, const std::string& origin) {
  std::string place = "the baseline " + origin;
  try {
    const Json json = Json::parse(xml_as_utf8(std::string(bytes)));
    if (const int format = json.at("format"); format != baseline_format) {
      throw UsageError(fmt::format("{} has format {}, and this muster reads format {}", place,
                                   format, baseline_format));
    }
    Baseline baseline;
    int number = 0;
    for (const Json& entry : json.at("measurements").get_ref<const Json::array_t&>()) {
      place = fmt::format("measurement {} of the baseline {}", ++number, origin);
      add_entry(entry, baseline);
    }
    return baseline;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    const std::size_t prefix = cause.starts_with("[json.") ? cause.find("] ") + 2 : 0;
    throw UsageError(fmt::format("{} is damaged: {}", place, cause.substr(prefix)));
  }
}

Baseline read_baseline(const std::string& path) {
  constexpr std::size_t largest = 64 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 1 << 16> chunk; file && bytes.size() <= largest;) {
    bytes.append(chunk.data(), file.read(chunk.data(), chunk.size()).gcount());
  }
  if (bytes.size() > largest) throw UsageError("the baseline " + path + " is larger than 64 MiB");
  if (!file.eof() || file.bad())
    throw UsageError("cannot read the baseline " + path + ": " + last_error());
  return parse_baseline(bytes, path);
}

Baseline baseline_of(const Report& report) {
  const std::vector<Gpu> gpus =
      report.manifest.machine ? report.manifest.machine->gpus : std::vector<Gpu>();
  Baseline baseline;
  for (const CaseResult& result : report.cases) {
    const CaseId& id = result.info.id;
    const std::string test = printable_line(id.name, std::string::npos);
    if (result.measurements().empty() && result.outcome != Outcome::skipped) {
      baseline[{test, id.world_size, model_of(gpus),
                !gpus.empty() && id.world_size > std::ssize(gpus)}];
    }
    for (const MeasurementRecord& record : result.measurements()) {
      Timing& timing = baseline[{test, id.world_size, record.gpu, record.shared}][record.name];
      timing.medians.insert(timing.medians.end(), record.process_medians.begin(),
                            record.process_medians.end());
      if (record.process_medians.empty()) timing.medians.push_back(record.median);
      timing.tolerance = record.tolerance;
    }
  }
  return baseline;
}

}  // namespace muster
