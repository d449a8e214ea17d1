#include "reporters/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <future>
#include <random>
#include <string>
#include <system_error>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "reporters/data/csv.hpp"
#include "reporters/data/json.hpp"
#include "reporters/data/table.hpp"
#include "reporters/html/page.hpp"
#include "reporters/junit/writer.hpp"
#include "reporters/markdown/summary.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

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
  // The pid alone is not unique where containers share a folder.
  const fs::path temporary = file.parent_path() / (".muster-" + std::to_string(getpid()) + "-" +
                                                   std::to_string(std::random_device()()));
  error = write_to(temporary, O_CREAT | O_EXCL, content);
  if (!error) fs::rename(temporary, file, error);
  if (error) unlink(temporary.c_str());
  return error;
}

/// An earlier run's file must not pass for this run's.
void write_or_remove(const fs::path& file, std::string_view content) {
  if (!content.empty()) return write_file(file, content);
  std::error_code error;
  fs::remove(file, error);
  if (error) throw MachineError("cannot remove " + file.string() + ": " + error.message());
}

}  // namespace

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

void write_reports(const Report& report, const fs::path& folder, bool strict_junit) {
  const std::vector<std::string>& command = report.manifest.command;
  const bool is_profile = command.size() > 1 && command[1] == "profile";
  std::string tables_markdown;
  std::string tables_html;
  for (const Table& table : is_profile ? read_tables(folder) : std::vector<Table>()) {
    tables_markdown += table_markdown(table);
    tables_html += table_html(table);
  }
  auto page =
      std::async([&] { return html::page(report, html::log_excerpts(folder), tables_html); });
  write_file(folder / "junit.xml", merged_junit(report, strict_junit));
  write_file(folder / "summary.md", summary_markdown(report) + tables_markdown);
  write_file(folder / "report.html", page.get());
  write_or_remove(folder / "measurements.csv", measurements_csv(report));
  write_file(folder / "result.json", result_json(report));
}

void write_rank_reports(const std::vector<RankReport>& reports, const fs::path& folder,
                        bool strict_junit) {
  const auto write_every_other = [&](std::size_t first) {
    for (std::size_t rank = first; rank < reports.size(); rank += 2)
      write_rank_report(reports[rank], folder, strict_junit);
  };
  auto odd = std::async(write_every_other, 1);
  write_every_other(0);
  odd.get();
}

void write_rank_report(const RankReport& report, const fs::path& folder, bool strict_junit) {
  const std::string name = "rank-" + std::to_string(report.rank.value()) + ".xml";
  write_file(folder / "ranks" / name, rank_junit(report, strict_junit));
}

}  // namespace muster
