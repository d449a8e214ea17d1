#include "reporters/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <future>
#include <string>
#include <system_error>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "reporters/data/csv.hpp"
#include "reporters/data/json.hpp"
#include "reporters/junit/writer.hpp"
#include "reporters/markdown/summary.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;
using Inputs = const ReportInputs&;

// Written in this order. result.json is last, so a folder that has it has the others too.
constexpr auto all_reports = std::to_array<ReportFile>({
    {"junit.xml", [](Inputs in) { return merged_junit(in.report, in.strict_junit); }},
    {"summary.md", [](Inputs in) { return summary_markdown(in.report, in.tables); }},
    {"report.html", [](Inputs in) { return html::page(in.report, in.logs, in.tables); }},
    {"measurements.csv", [](Inputs in) { return measurements_csv(in.report); }},
    {"result.json", [](Inputs in) { return result_json(in.report); }},
});

std::error_code write_to(const fs::path& file, int flags, std::string_view content) {
  const int fd = open(file.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (fd < 0) return {errno, std::generic_category()};
  std::error_code error;
  if (!write_all(fd, content)) error = {errno, std::generic_category()};
  // A network file system may report a full disk only here.
  if (close(fd) != 0 && !error) error = {errno, std::generic_category()};
  return error;
}

std::error_code replace(const fs::path& file, std::string_view content) {
  std::error_code error;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), error);
  if (error) return error;
  const fs::path temporary = file.parent_path() / (".muster-" + random_word(12));
  error = write_to(temporary, O_CREAT | O_EXCL, content);
  if (!error) fs::rename(temporary, file, error);
  if (error) unlink(temporary.c_str());
  return error;
}

/// Removing matters: an earlier run's file could be mistaken for this run's.
void write_or_remove(const fs::path& file, std::string_view content) {
  if (!content.empty()) return write_file(file, content);
  std::error_code error;
  fs::remove(file, error);
  if (error) throw MachineError("cannot remove " + file.string() + ": " + error.message());
}

}  // namespace

std::span<const ReportFile> report_files() { return all_reports; }

void write_file(const fs::path& file, std::string_view content) {
  std::error_code error;
  if (fs::is_other(fs::status(file, error))) {
    // A rename would put a plain file in the place of /dev/null or a pipe.
    error = write_to(file, 0, content);
  } else {
    const fs::path behind_links = fs::canonical(file, error);
    error = replace(error ? file : behind_links, content);
  }
  if (error) throw MachineError("cannot write " + file.string() + ": " + error.message());
}

void write_reports(const ReportInputs& inputs, const fs::path& folder) {
  // The last report takes about as long as the others together, so it gets its own thread.
  const ReportFile& last = all_reports.back();
  auto last_text = std::async(last.render, std::cref(inputs));
  for (const ReportFile& file : all_reports)
    write_or_remove(folder / file.name, &file == &last ? last_text.get() : file.render(inputs));
}

void write_rank_reports(const std::vector<RankReport>& reports, const fs::path& folder,
                        bool strict_junit) {
  const auto write_every_other = [&](std::size_t first) {
    for (std::size_t at = first; at < reports.size(); at += 2) {
      const std::string name = "rank-" + std::to_string(reports[at].rank.value()) + ".xml";
      write_file(folder / "ranks" / name, rank_junit(reports[at], strict_junit));
    }
  };
  auto odd = std::async(write_every_other, 1);
  write_every_other(0);
  odd.get();
}

}  // namespace muster
