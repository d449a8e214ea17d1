#pragma once

#include <string>
#include <string_view>

#include "core/model/report.hpp"
#include "reporters/junit/xml_reader.hpp"

namespace muster {

/// The <properties> directly under an element.
Properties properties_in(const tinyxml2::XMLElement& element);

/// What junit.xml appends to the name of a case in this repeat. Nothing for the first.
std::string repeat_suffix(int repeat);

/// A <testcase> as any tool writes it. `repeat` is what its suite states, as in a junit.xml.
RankCase foreign_case(const tinyxml2::XMLElement& testcase, std::string_view suite_name,
                      int repeat);

/// An entry for a suite that failed outside its cases.
RankCase failed_suite(std::string_view suite_name);

/// A <failure> or <error> that stands in a suite, outside any case.
RankCase suite_failure(const tinyxml2::XMLElement& failure, std::string_view suite_name);

/// Name, time and outcome of a <testcase> that muster wrote. Its suite's properties hold the rest.
RankCase own_case(const tinyxml2::XMLElement& testcase);

}  // namespace muster
