#pragma once

#include <string>

namespace muster {

/// An XML file's bytes as UTF-8 with no byte order mark and no NUL. The first bytes tell the
/// encoding, or else the declaration does. Bytes that do not fit it are kept. Throws BadJunit.
std::string xml_as_utf8(std::string bytes);

}  // namespace muster
