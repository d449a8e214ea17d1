#pragma once

#include <optional>
#include <string_view>

namespace muster {

/// What became of one case.
enum class Outcome { passed, flaky, skipped, failed, crashed, timed_out, diverged, not_run };

/// What became of a whole run.
enum class Verdict { passed, failed, error, empty, skipped, interrupted };

std::string_view name_of(Outcome outcome);
std::string_view name_of(Verdict verdict);
std::optional<Outcome> outcome_named(std::string_view name);

/// True for everything but passed, flaky and skipped.
bool is_bad(Outcome outcome);

inline constexpr int exit_usage = 2;

/// `signal` counts only for an interrupted run.
int exit_code(Verdict verdict, int signal = 0);

}  // namespace muster
