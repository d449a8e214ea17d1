#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/machine.hpp"

namespace muster {

/// The machine in a file, or a pipe, that holds the output of `nvidia-smi topo -m`.
/// `visible_devices` is the value of CUDA_VISIBLE_DEVICES, if it is set; it indexes the rows.
/// Throws UsageError, naming the file, for anything but one whole and consistent matrix.
Machine read_topology(const std::filesystem::path& file,
                      const std::optional<std::string>& visible_devices);

/// The same for the contents of a file called `file_name`.
Machine parse_topology(std::string_view bytes, const std::string& file_name,
                       const std::optional<std::string>& visible_devices);

}  // namespace muster
