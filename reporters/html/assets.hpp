#pragma once

#include <string_view>

namespace muster::html {

// The build makes these from the .css and .js files of this folder.
extern const std::string_view style;
extern const std::string_view script;

}  // namespace muster::html
