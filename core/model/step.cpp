#include "core/model/step.hpp"

namespace muster {

std::string StepId::name() const {
  switch (kind) {
    case StepKind::start:
      return "Process.start-up";
    case StepKind::environment_set_up:
      return "Environment.SetUp()";
    case StepKind::suite_set_up:
      return subject + ".SetUpTestSuite()";
    case StepKind::test:
      return subject;
    case StepKind::suite_tear_down:
      return subject + ".TearDownTestSuite()";
    case StepKind::environment_tear_down:
      return "Environment.TearDown()";
    case StepKind::exit:
      return "Process.exit";
  }
  return subject;
}

}  // namespace muster
