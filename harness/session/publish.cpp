#include "harness/session/publish.hpp"

#include <unistd.h>

#include "reporters/console/console.hpp"
#include "reporters/files.hpp"
#include "reporters/github/actions.hpp"

namespace muster {
void publish(const Report& report, const std::filesystem::path& folder, bool strict_junit) {
  Console console(STDOUT_FILENO);
  console.set_brief(true);
  for (const CaseResult& result : report.cases) console.finished(result);
  write_reports(report, folder, strict_junit);
  console.end(report, folder);
  tell_github_actions(report, console);
}

}  // namespace muster
