#pragma once

#include <stdexcept>
#include <string>

namespace muster {

/// Says what is wrong with a file's encoding. The caller adds the file's name.
class BadEncoding : public std::runtime_error {
 public:
  explicit BadEncoding(const std::string& cause) : runtime_error(cause + "; save it as UTF-8") {}
};

/// Converts a file's bytes to UTF-8. Their encoding is that of the byte order mark, else
/// `declared`. Text that is already UTF-8 is not validated. Throws BadEncoding.
std::string to_utf8(std::string bytes, std::string declared = "UTF-8");

/// A file of settings that a user wrote, of up to 1 MiB, as UTF-8. Throws UsageError, naming it.
std::string read_text_file(const std::string& path);

}  // namespace muster
