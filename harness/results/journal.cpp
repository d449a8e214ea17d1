#include "harness/results/journal.hpp"

#include <fcntl.h>

#include <array>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/journal_json.hpp"

namespace muster {
namespace {

using journal_json::Json;

constexpr std::array<std::string_view, std::variant_size_v<Record>> record_names = {
    "opened", "planned", "began", "noted", "ended", "repeated", "checked", "closed"};

template <std::size_t Index = 0>
Record record_from(const Json& json, const std::string& name) {
  if constexpr (Index == record_names.size()) {
    throw std::out_of_range("the record '" + name + "' is unknown");
  } else {
    if (name != record_names[Index]) return record_from<Index + 1>(json, name);
    return json.get<std::variant_alternative_t<Index, Record>>();
  }
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder)
    : path_(folder / journal_name),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) throw MachineError("cannot write " + path_.string() + ": " + last_error());
}

void Journal::append(const Record& record) {
  Json json = std::visit([](const auto& held) { return Json(held); }, record);
  json["record"] = record_names[record.index()];
  if (std::holds_alternative<record::Opened>(record)) json["format"] = journal_format;
  if (!write_all(file_.get(), json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n")) {
    throw MachineError("cannot write " + path_.string() + ": " + last_error());
  }
}

void read_journal(std::istream& lines, const std::string& origin,
                  const std::function<void(Record)>& take) {
  bool opened = false;
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (trim(line).empty()) continue;
    const Json json = Json::parse(line, nullptr, false);
    if (json.is_discarded() && opened && (lines >> std::ws).eof()) break;
    const std::string place = origin + ":" + std::to_string(number) + ": ";
    if (!json.is_object()) throw UsageError(place + "this is not a line of a journal");
    try {
      const int format = json.value("format", 0);
      if (!opened && (format < 1 || format > journal_format)) {
        throw UsageError(place + (format > journal_format
                                      ? "this journal has format " + std::to_string(format) +
                                            ", and needs a newer muster"
                                      : "this is not the start of a journal"));
      }
      Record record = record_from(json, json.at("record").get<std::string>());
      if (std::holds_alternative<record::Opened>(record) == opened)
        throw std::out_of_range("a record is out of place");
      opened = true;
      take(std::move(record));
    } catch (const Json::exception& error) {
      throw UsageError(place + "the journal is damaged: " + error.what());
    } catch (const std::out_of_range& error) {
      throw UsageError(place + "the journal is damaged: " + error.what());
    }
  }
  if (!opened) throw UsageError(origin + " is empty");
}

}  // namespace muster
