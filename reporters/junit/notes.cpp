#include "reporters/junit/notes.hpp"

#include <tinyxml2.h>

#include <cctype>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "core/text/phrases.hpp"
#include "reporters/junit/values.hpp"

namespace muster {
namespace {

/// Tools use the `message` attribute, the text, or one for a summary and the other for details.
std::string message_in(const tinyxml2::XMLElement& element) {
  const std::string message(trim(attribute_of(element, "message")));
  std::string body = text_in(&element);
  if (body.empty()) body = text_in(element.FirstChildElement("stackTrace"));
  // Not find, which is quadratic on long, repetitive texts such as two printed arrays.
  if (memmem(body.data(), body.size(), message.data(), message.size()) != nullptr) return body;
  return body.empty() ? message : message + "\n" + body;
}

/// Tells GoogleTest's "a.cc:7" from a sentence that ends in a colon and a number.
bool looks_like_a_file(std::string_view text) {
  const auto holds = [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  return holds(".") && !holds(": ") && !holds(" at ");
}

/// From "a.py:7" or "a.py:7: why", with what follows as its text.
std::optional<Note> place_at_start(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view file = line.substr(0, colon);
  const std::size_t dot = file.rfind('.');
  if (colon == std::string_view::npos || dot == std::string_view::npos ||
      file.find_first_of(" \t") != std::string_view::npos ||
      std::isalpha(static_cast<unsigned char>(line[dot + 1])) == 0) {
    return std::nullopt;
  }
  line.remove_prefix(colon + 1);
  const std::size_t end = line.find(':');
  const std::optional<int> number = whole_number(line.substr(0, end));
  if (!number) return std::nullopt;
  return Note{std::string(file), *number,
              std::string(end == std::string_view::npos ? "" : trim(line.substr(end + 1)))};
}

/// Rust has "panicked at a.rs:7:5", Catch2 ends on "at a.cpp:7", and pytest gives each frame a line
/// that starts with "a.py:7:". The innermost one that is not in an installed package is the user's.
std::optional<Note> place_within(std::string_view message) {
  constexpr std::string_view panic = "panicked at ";
  if (const std::size_t at = message.find(panic); at != std::string_view::npos) {
    const std::string_view rest = message.substr(at + panic.size());
    if (auto place = place_at_start(rest.substr(0, rest.find('\n')))) return place;
  }
  for (bool is_last = true; !message.empty(); is_last = false) {
    const std::size_t start = message.rfind('\n') + 1;
    std::string_view line = message.substr(start);
    if (is_last && line.starts_with("at ")) line.remove_prefix(3);
    std::optional<Note> place = place_at_start(line);
    if (place && place->file.find("-packages/") == std::string_view::npos) return place;
    message = message.substr(0, start == 0 ? 0 : start - 1);
  }
  return std::nullopt;
}

}  // namespace

void add_note(const tinyxml2::XMLElement& element, std::string_view verb, RankResult& result) {
  constexpr std::string_view nowhere = "unknown file\n";
  std::string message = message_in(element);
  if (message.starts_with(nowhere)) message.erase(0, nowhere.size());
  if (const std::string_view file = attribute_of(element, "file"); !file.empty()) {
    const int line = whole_number(attribute_of(element, "line")).value_or(0);
    result.notes.push_back({std::string(file), line, std::move(message)});
  } else if (auto first = located_note(message); first && looks_like_a_file(first->file)) {
    result.notes.push_back(std::move(*first));
  } else if (auto place = place_within(message)) {
    const bool is_whole =
        message.starts_with(place->file) && message.find('\n') == std::string_view::npos;
    if (!is_whole) place->text = std::move(message);
    result.notes.push_back(std::move(*place));
  } else if (!message.empty()) {
    result.notes.push_back({.text = std::string(verb) + ": " + message});
  }
}

void add_output(const tinyxml2::XMLElement& holder, RankResult& result) {
  for (const char* stream : {"system-out", "system-err"}) {
    const std::string output = text_in(holder.FirstChildElement(stream));
    if (!output.empty()) result.notes.push_back({.text = "printed:\n" + output});
  }
}

}  // namespace muster
