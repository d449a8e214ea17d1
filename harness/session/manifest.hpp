#pragma once

#include "harness/session/preparation.hpp"

namespace muster {

/// With what is known of any command: version, command line, place and time.
Manifest basic_manifest(const Options& options);

Manifest manifest_of(const Options& options, const Work& work, const Settings& settings,
                     const SelectedTests& selected);

}  // namespace muster
