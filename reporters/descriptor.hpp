#pragma once

#include <string_view>
#include <system_error>

namespace muster {

/// Writes every byte, through signals and on a descriptor that does not block, or gives the error.
std::error_code write_all(int fd, std::string_view bytes);

}  // namespace muster
