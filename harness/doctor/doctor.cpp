#include "harness/doctor/doctor.hpp"

#include "harness/doctor/diagnosis.hpp"
#include "harness/doctor/examine.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/github/workflow_commands.hpp"

namespace muster::doctor {

int check_machine(const Options& options) {
  const std::vector<Finding> findings = diagnose(examine(options));
  print(without_commands(findings_text(findings)));
  return exit_code(is_fit(findings) ? Verdict::passed : Verdict::error);
}

}  // namespace muster::doctor
