#include "core/trace/capture.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster::tracing {
namespace {

class Fields {
 public:
  explicit Fields(std::string_view line) : rest_(line) {}

  std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(first.size() + 1, rest_.size()));
    return first;
  }

  std::int64_t number() {
    const auto value = parse_number<std::int64_t>(word());
    if (!value || !is_sane(*value)) throw UsageError("expected a whole number of 0 or more");
    return *value;
  }

  int small_number() {
    const std::int64_t value = number();
    if (value > INT_MAX) throw UsageError(std::to_string(value) + " is too large");
    return static_cast<int>(value);
  }

  std::string_view text() const { return rest_; }

 private:
  std::string_view rest_;
};

/// CUPTI can give a copy that precedes a graph's first launch an end milliseconds too late. It
/// cannot have outlasted the start of what followed it on its stream.
void cut_overlong_copies(std::vector<Operation>& operations) {
  std::map<std::pair<int, std::int64_t>, Operation*> last_on_stream;
  for (Operation& next : operations) {
    Operation* const before = std::exchange(last_on_stream[{next.device, next.stream}], &next);
    if (before != nullptr && !before->is_kernel() && before->node == 0 &&
        next.start >= before->start)
      before->end = std::min(before->end, next.start);
  }
}

class Reader {
 public:
  void take(Fields fields) {
    const std::string_view word = fields.word();
    if (word == "kernel") {
      add_kernel(fields);
    } else if (word == "copy") {
      Operation& copy = add_operation(Operation::Kind::copy, fields);
      copy.name = Name(copy_name(fields.number()));
    } else if (word == "fill") {
      add_operation(Operation::Kind::fill, fields).name = Name("Memset");
    } else if (word == "launch") {
      calls_.push_back({fields.number(), time(fields), fields.number()});
    } else if (word == "open") {
      open_[fields.number()] = timeline_.ranges.size();
      Range range{.start = time(fields), .thread = fields.number()};
      range.name = Name(fields.text());
      timeline_.ranges.push_back(range);
    } else if (word == "close") {
      const auto opened = open_.extract(fields.number());
      const Nanoseconds end = time(fields);
      if (opened) close(opened.mapped(), end);
    } else if (word == "take" || word == "free") {
      timeline_.memory.push_back(
          {time(fields), fields.small_number(), (word == "take" ? 1 : -1) * fields.number()});
    } else if (word == "process") {
      timeline_.rank = fields.small_number();
      timeline_.process = fields.number();
    } else if (word == "lost") {
      lost_ += fields.small_number();
    } else if (word == "error") {
      timeline_.flaw = "failed: " + std::string(fields.text());
    } else if (word == "end") {
      ended_ = true;
    } else if (!word.empty()) {
      throw UsageError("unknown record '" + std::string(word.substr(0, 20)) + "'");
    }
  }

  Timeline finish() {
    for (const auto& [id, index] : open_) close(index, latest_);
    if (timeline_.flaw.empty() && lost_ > 0) {
      timeline_.flaw = "lost " + counted(lost_, "record") +
                       ". Have the program wait for the GPU before it exits, or trace less work";
    }
    if (timeline_.flaw.empty() && !ended_)
      timeline_.flaw = "was cut short, as its process was killed or left by _exit";
    arrange(timeline_, calls_);
    cut_overlong_copies(timeline_.operations);
    return std::move(timeline_);
  }

 private:
  Nanoseconds time(Fields& fields) {
    const Nanoseconds value = fields.number();
    latest_ = std::max(latest_, value);
    return value;
  }

  void close(std::size_t index, Nanoseconds end) {
    timeline_.ranges[index].end = std::max(end, timeline_.ranges[index].start);
  }

  Operation& add_operation(Operation::Kind kind, Fields& fields) {
    const Operation operation{.kind = kind,
                              .start = time(fields),
                              .end = time(fields),
                              .device = fields.small_number(),
                              .stream = fields.number(),
                              .launch = fields.number(),
                              .node = fields.number(),
                              .bytes = fields.number()};
    if (operation.end < operation.start) throw UsageError("it ends before it starts");
    return timeline_.operations.emplace_back(operation);
  }

  void add_kernel(Fields& fields) {
    Operation& kernel = add_operation(Operation::Kind::kernel, fields);
    for (int& extent : kernel.grid) extent = fields.small_number();
    for (int& extent : kernel.block) extent = fields.small_number();
    const auto [entry, is_new] = names_.try_emplace(std::string(fields.text()));
    if (is_new) entry->second = Name(demangled(entry->first));
    kernel.name = entry->second;
  }

  Timeline timeline_;
  std::vector<LaunchCall> calls_;
  std::map<std::int64_t, std::size_t> open_;
  std::unordered_map<std::string, Name> names_;
  Nanoseconds latest_ = 0;
  std::int64_t lost_ = 0;
  bool ended_ = false;
};

}  // namespace

std::string capture_heading(int rank, int process) {
  std::string lines = std::string(capture_word) + std::to_string(capture_format) + "\n";
  add_record(lines, "process",
             {static_cast<std::uint64_t>(rank), static_cast<std::uint64_t>(process)});
  return lines;
}

void add_record(std::string& lines, std::string_view word,
                std::initializer_list<std::uint64_t> numbers, std::string_view text) {
  lines += word;
  for (const std::uint64_t number : numbers) {
    std::array<char, 24> digits{' '};
    lines.append(digits.data(), std::to_chars(&digits[1], &digits.back(), number).ptr);
  }
  if (!text.empty()) lines += ' ';
  for (const char c : text) lines += c == '\n' || c == '\r' ? ' ' : c;
  lines += '\n';
}

Timeline read_capture(std::istream& lines, const std::string& origin) {
  std::string line;
  std::getline(lines, line);
  if (!line.starts_with(capture_word)) throw UsageError(origin + " is not a trace of muster's");
  const std::string format(trim(std::string_view(line).substr(capture_word.size(), 20)));
  if (!parse_number<int>(format))
    throw UsageError(origin + ":1 is damaged: expected a format's number, and a line feed");
  if (parse_number<int>(format) != capture_format) {
    throw UsageError(origin + " has format " + format + ", and this muster reads format " +
                     std::to_string(capture_format));
  }
  Reader reader;
  for (long number = 2; std::getline(lines, line); ++number) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (lines.eof() && line != "end") break;
    try {
      reader.take(Fields(line));
    } catch (const UsageError& error) {
      throw UsageError(origin + ":" + std::to_string(number) + " is damaged: " + error.what());
    }
  }
  return reader.finish();
}

}  // namespace muster::tracing
