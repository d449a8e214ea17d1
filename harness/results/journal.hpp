#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <string>

#include "core/os/descriptor.hpp"
#include "harness/results/records.hpp"

namespace muster {

inline constexpr const char* journal_name = "journal.jsonl";
/// Format 2 only adds records and fields to format 1, so one reader serves both.
inline constexpr int journal_format = 2;

/// Appends each record as a line of JSON, at once, so that it outlives a killed runner.
class Journal {
 public:
  /// Both throw MachineError.
  explicit Journal(const std::filesystem::path& folder);
  void append(const Record& record);

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

/// Gives each record in turn, and passes over a torn last line. Throws UsageError, naming `origin`,
/// for other damage, for a newer format, and when `take` throws std::out_of_range.
void read_journal(std::istream& lines, const std::string& origin,
                  const std::function<void(Record)>& take);

}  // namespace muster
