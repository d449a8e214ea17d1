#include "reporters/junit/xml_writer.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace muster {

/// tinyxml2 leaves line feeds and tabs in attributes as they are, where readers turn them to
/// spaces.
class XmlWriter::Printer : public tinyxml2::XMLPrinter {
 public:
  std::string document;
  bool in_attribute = false;

 protected:
  void Write(const char* data, std::size_t size) override {
    std::string_view rest(data, size);
    while (in_attribute) {
      // Not find_first_of, which calls memchr for each byte.
      const std::size_t blank = std::min(rest.find('\n'), rest.find('\t'));
      if (blank == std::string_view::npos) break;
      document += rest.substr(0, blank);
      document += rest[blank] == '\n' ? "&#x0A;" : "&#x09;";
      rest.remove_prefix(blank + 1);
    }
    document += rest;
  }

  void Putc(char c) override { document += c; }

  void PrintSpace(int depth) override { document.append(2 * depth, ' '); }
};

XmlWriter::XmlWriter() : printer_(std::make_unique<Printer>()) {
  printer_->PushDeclaration(R"(xml version="1.0" encoding="UTF-8")");
}

XmlWriter::~XmlWriter() = default;

XmlWriter& XmlWriter::open(const char* name) {
  printer_->OpenElement(name);
  return *this;
}

XmlWriter& XmlWriter::attribute(const char* name, const std::string& value) {
  printer_->in_attribute = true;
  printer_->PushAttribute(name, value.c_str());
  printer_->in_attribute = false;
  return *this;
}

XmlWriter& XmlWriter::text(const std::string& value) {
  if (!value.empty()) printer_->PushText(value.c_str());
  return *this;
}

XmlWriter& XmlWriter::close() {
  printer_->CloseElement();
  return *this;
}

std::string XmlWriter::finish() { return std::move(printer_->document); }

}  // namespace muster
