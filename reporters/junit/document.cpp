#include "reporters/junit/document.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "reporters/junit/values.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// Not find_first_of, which calls memchr for each byte.
std::size_t first_blank(std::string_view text) {
  return std::min(text.find('\n'), text.find('\t'));
}

/// Streams a document into a string. Values must be printable.
class XmlWriter : tinyxml2::XMLPrinter {
 public:
  XmlWriter() { PushDeclaration(R"(xml version="1.0" encoding="UTF-8")"); }

  /// `name` must outlive the element.
  XmlWriter& open(const char* name) {
    OpenElement(name);
    return *this;
  }

  XmlWriter& attribute(const char* name, const std::string& value) {
    escapes_blanks_ = first_blank(value) != std::string_view::npos;
    PushAttribute(name, value.c_str());
    escapes_blanks_ = false;
    return *this;
  }

  void close(const std::string& text = {}) {
    if (!text.empty()) PushText(text.c_str());
    CloseElement();
  }

  std::string finish() { return std::move(document_); }

 private:
  // tinyxml2 does not escape line feeds and tabs in attributes, and readers turn them to spaces.
  void Write(const char* data, std::size_t size) override {
    std::string_view rest(data, size);
    while (escapes_blanks_) {
      const std::size_t blank = first_blank(rest);
      if (blank == std::string_view::npos) break;
      document_.append(rest.substr(0, blank)) += rest[blank] == '\n' ? "&#x0A;" : "&#x09;";
      rest.remove_prefix(blank + 1);
    }
    document_ += rest;
  }
  void Putc(char c) override { document_ += c; }
  void PrintSpace(int depth) override { document_.append(2 * depth, ' '); }

  std::string document_;
  bool escapes_blanks_ = false;
};

enum class Kind { pass, skip, failure, error };

Kind kind_of(const JunitResult& result) {
  if (result.outcome == Outcome::failed) return Kind::failure;
  if (result.outcome == Outcome::skipped) return Kind::skip;
  if (result.outcome == Outcome::not_run && result.excused) return Kind::skip;
  return is_bad(result.outcome) ? Kind::error : Kind::pass;
}

bool is_disabled(const JunitResult& result) {
  return result.outcome == Outcome::skipped && result.excused;
}

struct Totals {
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::size_t skipped = 0;
  Seconds time{};

  void add(const JunitSuite& suite) {
    for (const JunitCase& entry : suite.cases) {
      const Kind kind = kind_of(entry.result);
      ++tests;
      if (kind == Kind::failure) ++failures;
      if (kind == Kind::error) ++errors;
      if (kind == Kind::skip) ++skipped;
      time += entry.duration;
    }
  }

  void write(XmlWriter& xml, bool with_skipped) const {
    xml.attribute("tests", std::to_string(tests));
    xml.attribute("failures", std::to_string(failures));
    xml.attribute("errors", std::to_string(errors));
    if (with_skipped) xml.attribute("skipped", std::to_string(skipped));
    xml.attribute("time", junit_time(time));
  }
};

void write_properties(XmlWriter& xml, const Properties& properties) {
  if (properties.empty()) return;
  xml.open("properties");
  for (const auto& [name, value] : properties) {
    xml.open("property").attribute("name", name).attribute("value", value).close();
  }
  xml.close();
}

/// Some CI servers show only the attribute and others only the text, so both hold the message.
XmlWriter& open_result(XmlWriter& xml, const char* element, const JunitResult& result) {
  return xml.open(element)
      .attribute("message", printable(result.message, max_line_bytes))
      .attribute("type", result.type);
}

void write_results(XmlWriter& xml, const JunitCase& entry) {
  const Kind kind = kind_of(entry.result);
  if (kind != Kind::pass) {
    const char* element = kind == Kind::skip    ? "skipped"
                          : kind == Kind::error ? "error"
                                                : "failure";
    open_result(xml, element, entry.result).close(entry.result.message);
  }
  for (const JunitResult& attempt : entry.earlier) {
    if (!is_bad(attempt.outcome)) continue;
    const bool failed = attempt.outcome == Outcome::failed;
    const char* element = kind == Kind::pass ? (failed ? "flakyFailure" : "flakyError")
                                             : (failed ? "rerunFailure" : "rerunError");
    open_result(xml, element, attempt).open("stackTrace").close(printable(attempt.message));
    xml.close();
  }
  if (kind == Kind::pass && !entry.result.message.empty()) {
    xml.open("system-out").close(entry.result.message);
  }
}

void write_case(XmlWriter& xml, const JunitCase& entry, bool strict) {
  xml.open("testcase").attribute("name", junit_name(entry.info));
  if (!strict) {
    if (!entry.info.file.empty()) xml.attribute("file", entry.info.file);
    if (entry.info.line > 0) xml.attribute("line", std::to_string(entry.info.line));
    const bool disabled = is_disabled(entry.result);
    const bool skipped = kind_of(entry.result) == Kind::skip;
    xml.attribute("status", disabled ? "notrun" : "run");
    xml.attribute("result", disabled ? "suppressed" : skipped ? "skipped" : "completed");
  }
  xml.attribute("time", junit_time(entry.duration)).attribute("classname", entry.info.suite);
  write_results(xml, entry);
  if (!strict) write_properties(xml, entry.properties);
  xml.close();
}

}  // namespace

std::string junit_name(const CaseInfo& info) {
  const std::string name = info.id.name.substr(info.suite.empty() ? 0 : info.suite.size() + 1);
  return info.sized ? name + "@" + std::to_string(info.id.world_size) : name;
}

std::string junit_document(const std::vector<JunitSuite>& suites, const std::string& timestamp,
                           bool strict) {
  XmlWriter xml;
  Totals all;
  for (const JunitSuite& suite : suites) all.add(suite);
  all.write(xml.open("testsuites").attribute("name", "AllTests"), !strict);
  if (!strict && !timestamp.empty()) xml.attribute("timestamp", timestamp);

  for (const JunitSuite& suite : suites) {
    Totals own;
    own.add(suite);
    own.write(xml.open("testsuite").attribute("name", suite.name), true);
    if (!timestamp.empty()) xml.attribute("timestamp", timestamp);
    write_properties(xml, suite.properties);
    for (const JunitCase& entry : suite.cases) write_case(xml, entry, strict);
    if (!suite.errors.empty()) xml.open("system-err").close(suite.errors);
    xml.close();
  }
  xml.close();
  return xml.finish();
}

}  // namespace muster
