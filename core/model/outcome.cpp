#include "core/model/outcome.hpp"

#include <array>
#include <cstddef>

namespace muster {
namespace {

constexpr std::array<std::string_view, 8> outcome_names = {
    "passed", "flaky", "skipped", "failed", "crashed", "timed_out", "diverged", "not_run"};
constexpr std::array<std::string_view, 6> verdict_names = {"passed", "failed",  "error",
                                                           "empty",  "skipped", "interrupted"};

}  // namespace

std::string_view name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

std::optional<Outcome> outcome_named(std::string_view name) {
  for (std::size_t i = 0; i < outcome_names.size(); ++i) {
    if (outcome_names[i] == name) return static_cast<Outcome>(i);
  }
  return std::nullopt;
}

bool is_bad(Outcome outcome) {
  return outcome != Outcome::passed && outcome != Outcome::flaky && outcome != Outcome::skipped;
}

int exit_code(Verdict verdict, int signal) {
  switch (verdict) {
    case Verdict::passed:
      return 0;
    case Verdict::failed:
      return 1;
    case Verdict::error:
      return 3;
    case Verdict::empty:
      return 4;
    case Verdict::skipped:
      return 77;
    case Verdict::interrupted:
      return 128 + signal;
  }
  return 1;
}

}  // namespace muster
