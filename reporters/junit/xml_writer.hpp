#pragma once

#include <memory>
#include <string>

namespace muster {

/// Streams a UTF-8 document. Values must be printable; it escapes the rest.
class XmlWriter {
 public:
  XmlWriter();
  ~XmlWriter();

  /// `name` must outlive the element.
  XmlWriter& open(const char* name);
  XmlWriter& attribute(const char* name, const std::string& value);
  XmlWriter& text(const std::string& value);
  XmlWriter& close();

  std::string finish();

 private:
  class Printer;
  std::unique_ptr<Printer> printer_;
};

}  // namespace muster
