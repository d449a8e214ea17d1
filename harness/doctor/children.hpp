#pragma once

// The parts of the doctor that load the driver and NCCL. Either may crash or block for ever, so
// these run in processes of their own.

#include <string>
#include <vector>

namespace muster::doctor {

/// `muster doctor-versions NCCL...` writes, as JSON on the channel, the newest CUDA that the driver
/// serves, and the path and version of the first of these NCCLs that is there.
inline constexpr const char* versions_subcommand = "doctor-versions";
int write_versions(const std::vector<std::string>& candidates);

/// `muster doctor-rank FOLDER [NCCL]` is one rank of the trial. Without NCCL it only copies to its
/// GPU and back. It throws MachineError if a call fails or a value is wrong.
inline constexpr const char* rank_subcommand = "doctor-rank";
int run_rank(const std::vector<std::string>& words);

/// A rank that gets a wrong value leaves this file in the folder.
inline constexpr const char* wrong_value_file = "wrong-value";

}  // namespace muster::doctor
