
#include <unistd.h>

#include "harness/results/output_folder.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/console/console.hpp"
#include "reporters/files.hpp"
#include "reporters/github/actions.hpp"

namespace muster {
void publish(const Report& report, const std::filesystem::path& folder, bool strict_junit,
             const std::vector<Table>& tables) {
  Console console(STDOUT_FILENO);
  console.set_brief(true);
  for (const CaseResult& result : report.cases) console.finished(result);
  write_reports({report, strict_junit, log_excerpts(folder), tables}, folder);
  console.end(report, folder);
  tell_github_actions(report, console);
}

}  // namespace muster
