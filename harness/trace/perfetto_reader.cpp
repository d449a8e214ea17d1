#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "harness/trace/load.hpp"

namespace muster::tracing {
namespace {

using Json = nlohmann::json;

Nanoseconds time_in(const Json& event, const char* key) {
  const double nanoseconds = event.at(key).get<double>() * 1000;
  if (!(nanoseconds >= 0 && nanoseconds < 0x1p61))
    throw UsageError(std::string(key) + " is out of range");
  return std::llround(nanoseconds);
}

int range_in(const Json& number, const Timeline& timeline) {
  const auto index = number.get<std::int64_t>();
  if (index < no_range || index >= std::ssize(timeline.ranges))
    throw UsageError("it names a range that has not come before it");
  return static_cast<int>(index);
}

void take(const Json& event, std::map<int, Timeline>& processes) {
  Timeline& timeline = processes[event.at("pid").get<int>()];
  const Json& arguments = event.at("args");
  const std::string category = event.value("cat", "");
  if (event.at("ph") == "M" && event.at("name") == "process_name") {
    timeline.rank = arguments.at("rank");
    timeline.flaw = arguments.at("flaw");
  }
  if (category.empty() || category == "gpu_range") return;
  const Name name(event.at("name").get<std::string>());
  const Nanoseconds start = time_in(event, "ts");
  const Nanoseconds end = start + time_in(event, "dur");
  if (category == "range") {
    timeline.ranges.push_back(
        {name, start, end, event.at("tid"), range_in(arguments.at("parent"), timeline)});
    return;
  }
  using Kind = Operation::Kind;
  const Kind kind = category == "kernel" ? Kind::kernel
                    : category == "copy" ? Kind::copy
                                         : Kind::fill;
  Operation& one = timeline.operations.emplace_back(
      Operation{kind, name, start, end, arguments.at("device"), arguments.at("stream"),
                arguments.at("launch"), arguments.at("node")});
  one.bytes = arguments.at("bytes");
  one.range = range_in(arguments.at("range"), timeline);
  one.queued = arguments.contains("queued") ? time_in(arguments, "queued") : start;
  if (!one.is_kernel()) return;
  arguments.at("grid").get_to(one.grid);
  arguments.at("block").get_to(one.block);
}

}  // namespace

Timelines read_perfetto(const std::filesystem::path& file) {
  std::map<int, Timeline> processes;
  std::string section;
  std::string bad_event;  // reported only once the file is known to be muster's
  // Each event is dropped once it is read, so that a large file costs little memory.
  const auto on_part = [&](int depth, Json::parse_event_t what, Json& part) {
    if (depth == 1 && what == Json::parse_event_t::key) section = part;
    if (depth != 2 || what != Json::parse_event_t::object_end || section != "traceEvents")
      return true;
    try {
      if (bad_event.empty()) take(part, processes);
    } catch (const std::exception& error) {
      bad_event = error.what();
    }
    return false;
  };
  try {
    std::ifstream stream(file);
    const Json rest = Json::parse(stream, on_part);
    const Json::json_pointer format("/otherData/muster_format");
    if (!rest.contains(format)) throw UsageError("it is not a trace.json that muster wrote");
    if (rest.at(format) != perfetto_format) {
      throw UsageError("it has another format than " + std::to_string(perfetto_format) +
                       ", which this muster reads");
    }
    if (!bad_event.empty()) throw UsageError("an event is damaged: " + bad_event);
  } catch (const std::exception& error) {
    throw UsageError("cannot read " + file.string() + ": " + error.what());
  }
  Timelines timelines;
  for (auto& [id, timeline] : processes) timelines.push_back(std::move(timeline));
  return timelines;
}

}  // namespace muster::tracing
