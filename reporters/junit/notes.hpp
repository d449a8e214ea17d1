#pragma once

#include <string_view>

#include "core/model/report.hpp"
#include "reporters/junit/xml_reader.hpp"

// What other tools say about a failure or a skip, and where they say that it happened.

namespace muster {

/// From a <failure>, a <skipped> or the like. A message that names no place starts with `verb`.
void add_note(const tinyxml2::XMLElement& element, std::string_view verb, RankResult& result);

/// From <system-out> and <system-err>, the only places where CTest and Bazel describe a failure.
void add_output(const tinyxml2::XMLElement& holder, RankResult& result);

}  // namespace muster
