// nsys leaves out the tables that had no events, and adds columns from version to version.

#include <algorithm>
#include <climits>
#include <map>
#include <unordered_map>

#include "harness/trace/database.hpp"
#include "harness/trace/load.hpp"

namespace muster::tracing {
namespace {

using Rows = Database::Rows;

/// A global id has the thread in its low bits, and the process in as many bits above them.
constexpr int id_bits = 24;
constexpr std::int64_t id_mask = (std::int64_t{1} << id_bits) - 1;

class Export {
 public:
  explicit Export(const std::filesystem::path& file) : database_(file) {
    if (!database_.has_table("StringIds")) throw UsageError("it has no table StringIds");
    for (Rows row = database_.select("StringIds", {"id", "value"}); row.next();)
      strings_[row.number(0)] = row.text(1);
    if (Rows row = database_.select("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}); row.next())
      epoch_ = amount(row, 0);
  }

  Timelines read() {
    read_kernels();
    for (Rows row = work_in("MEMCPY", {"bytes", "copyKind"}); row.next();)
      add_work(row, Operation::Kind::copy).name = Name(copy_name(row.number(8)));
    for (Rows row = work_in("MEMSET", {"bytes"}); row.next();)
      add_work(row, Operation::Kind::fill).name = Name("Memset");
    // What nsys records of a graph by default. The name tells how to get its kernels.
    for (Rows row = work_in("GRAPH_TRACE", {"0"}); row.next();)
      add_work(row, Operation::Kind::kernel).name =
          Name("A graph, without --cuda-graph-trace=node");
    read_calls("CUPTI_ACTIVITY_KIND_RUNTIME");
    read_calls("CUPTI_ACTIVITY_KIND_DRIVER");
    read_ranges();
    read_memory();
    Timelines timelines;
    for (auto& [id, process] : processes_) {
      if (process.timeline.operations.empty()) continue;
      process.timeline.process = id & id_mask;
      arrange(process.timeline, process.calls);
      timelines.push_back(std::move(process.timeline));
    }
    return timelines;
  }

 private:
  struct Process {
    Timeline timeline;
    std::vector<LaunchCall> calls;
  };

  static std::int64_t amount(const Rows& row, int column, std::int64_t most = INT64_MAX) {
    const std::int64_t value = row.number(column);
    if (!is_sane(value) || value > most)
      throw UsageError(std::to_string(value) + " is out of range");
    return value;
  }

  static int small(const Rows& row, int column) {
    return static_cast<int>(amount(row, column, INT_MAX));
  }

  /// The export has negative times for what began before the capture did.
  Nanoseconds time(const Rows& row, int column) {
    const Nanoseconds value = row.number(column);
    if (value < INT64_MIN / 2 || value > INT64_MAX / 2 - epoch_)
      throw UsageError(std::to_string(value) + " is no time");
    latest_ = std::max(latest_, epoch_ + value);
    return std::max<Nanoseconds>(epoch_ + value, 0);
  }

  Process& process_in(const Rows& row, int column) {
    return processes_[row.number(column) >> id_bits];
  }

  const std::string& string_in(const Rows& row, int column) const {
    const auto found = strings_.find(row.number(column));
    if (found == strings_.end())
      throw UsageError("StringIds lacks the id " + std::to_string(row.number(column)));
    return found->second;
  }

  Rows work_in(const std::string& kind, std::vector<std::string> columns) const {
    columns.insert(columns.begin(), {"start", "end", "deviceId", "streamId", "correlationId",
                                     "graphNodeId?", "globalPid"});
    return database_.select("CUPTI_ACTIVITY_KIND_" + kind, columns);
  }

  Operation& add_work(const Rows& row, Operation::Kind kind) {
    const Operation work{.kind = kind,
                         .start = time(row, 0),
                         .end = time(row, 1),
                         .device = small(row, 2),
                         .stream = amount(row, 3),
                         .launch = amount(row, 4),
                         .node = amount(row, 5),
                         .bytes = amount(row, 7)};
    if (work.end < work.start) throw UsageError("an operation ends before it starts");
    return process_in(row, 6).timeline.operations.emplace_back(work);
  }

  void read_kernels() {
    std::unordered_map<const std::string*, Name> names;
    Rows row = work_in("KERNEL",
                       {"staticSharedMemory + dynamicSharedMemory", "mangledName?", "demangledName",
                        "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"});
    while (row.next()) {
      Operation& kernel = add_work(row, Operation::Kind::kernel);
      // Demangled here, so that it is spelled as in muster's own traces.
      const std::string& symbol = string_in(row, row.has(8) ? 8 : 9);
      const auto [entry, is_new] = names.try_emplace(&symbol);
      if (is_new) entry->second = Name(demangled(symbol));
      kernel.name = entry->second;
      kernel.grid = {small(row, 10), small(row, 11), small(row, 12)};
      kernel.block = {small(row, 13), small(row, 14), small(row, 15)};
    }
  }

  void read_calls(const std::string& table) {
    for (Rows row = database_.select(table, {"correlationId", "start", "globalTid"}); row.next();) {
      if (row.number(0) > 0)
        process_in(row, 2).calls.push_back({row.number(0), time(row, 1), row.number(2) & id_mask});
    }
  }

  void read_ranges() {
    constexpr int push_pop = 59;
    constexpr int start_end = 60;
    constexpr int new_domain = 75;
    const std::vector<std::string> columns = {"start",   "end",       "eventType", "text",
                                              "textId?", "globalTid", "domainId?"};
    const auto text_in = [&](const Rows& row) {
      return row.has(4) ? string_in(row, 4) : row.text(3);
    };
    std::map<std::pair<Process*, std::int64_t>, std::string> prefixes;
    for (Rows row = database_.select("NVTX_EVENTS", columns); row.next();) {
      if (row.number(2) == new_domain)
        prefixes[{&process_in(row, 5), row.number(6)}] = text_in(row) + ":";
    }
    for (Rows row = database_.select("NVTX_EVENTS", columns); row.next();) {
      if (row.number(2) != push_pop && row.number(2) != start_end) continue;
      Process& process = process_in(row, 5);
      const Nanoseconds start = time(row, 0);
      process.timeline.ranges.push_back(
          {Name(prefixes[{&process, row.number(6)}] + text_in(row)), start,
           std::max(start, row.has(1) ? time(row, 1) : latest_), row.number(5) & id_mask});
    }
  }

  void read_memory() {
    constexpr int on_device = 2;
    Rows row = database_.select(
        "CUDA_GPU_MEMORY_USAGE_EVENTS",
        {"start", "globalPid", "deviceId", "bytes", "memKind", "memoryOperationType"});
    while (row.next()) {
      if (row.number(4) != on_device) continue;
      process_in(row, 1).timeline.memory.push_back(
          {time(row, 0), small(row, 2), (row.number(5) == 0 ? 1 : -1) * amount(row, 3)});
    }
  }

  Database database_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::int64_t, Process> processes_;
  Nanoseconds epoch_ = 0;
  Nanoseconds latest_ = 0;
};

}  // namespace

bool can_read_nsys() { return true; }

Timelines read_nsys(const std::filesystem::path& file) {
  try {
    Timelines timelines = Export(file).read();
    std::stable_sort(timelines.begin(), timelines.end(), [](const Timeline& a, const Timeline& b) {
      return a.operations.front().device < b.operations.front().device;
    });
    int next = 0;
    for (Timeline& timeline : timelines) timeline.rank = rank_in_name(file).value_or(next++);
    return timelines;
  } catch (const UsageError& error) {
    throw UsageError("cannot read " + file.string() + " as an nsys export: " + error.what());
  }
}

}  // namespace muster::tracing
