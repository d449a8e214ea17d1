#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster {

/// One rank's file, from which `read_junit` and `merge` rebuild the run's result. It follows
/// GoogleTest's dialect, or with `strict` the Jenkins xUnit plugin's schema, junit-10.xsd.
std::string rank_junit(const RankReport& report, bool strict);

/// The file for a CI server: one entry per case, each with a name of its own.
std::string merged_junit(const Report& report, bool strict);

}  // namespace muster
