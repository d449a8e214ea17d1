#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

/// Bytes that are not UTF-8 become U+FFFD. An `indent` of -1 gives one line.
inline std::string json_text(const nlohmann::ordered_json& json, int indent = -1) {
  return json.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

template <typename Value>
nlohmann::ordered_json or_null(const std::optional<Value>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

/// Writes a document that ends in a long list, with one element on each line. No tree of the whole
/// list is built, and grep and diff work on the result.
class JsonListWriter {
 public:
  /// The last value in `document` must be an empty list.
  explicit JsonListWriter(const nlohmann::ordered_json& document, int indent = -1)
      : text_(json_text(document, indent)), margin_(std::max(indent, 0), ' ') {
    ending_ = text_.substr(text_.rfind("[]") + 1);
    text_.resize(text_.size() - ending_.size());
  }

  void add(const nlohmann::ordered_json& element) { add_text(json_text(element)); }
  void add_text(std::string_view element) {
    text_.append(text_.ends_with('[') ? "\n" : ",\n").append(margin_).append(margin_) += element;
  }

  std::string finish() { return std::move(text_ += "\n" + margin_ + ending_ + "\n"); }

 private:
  std::string text_;
  std::string margin_;
  std::string ending_;
};

}  // namespace muster
