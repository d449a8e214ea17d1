#include "core/trace/recording.hpp"

#include <algorithm>
#include <cstdint>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster::tracing {
namespace {

constexpr std::string_view first_word = "muster-recording ";
constexpr std::size_t hash_digits = 20;

std::string hash_of(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  const std::string digits = std::to_string(hash);
  return std::string(hash_digits - digits.size(), '0') + digits;
}

struct Field {
  std::string key;
  const char* in_words;
  std::string value;
};

std::vector<Field> fields_of(const InputKind& kind) {
  std::string shape;
  for (const std::size_t extent : kind.shape)
    shape += (shape.empty() ? "" : "x") + std::to_string(extent);
  return {{"name ", "the input", kind.name},
          {"rank ", "rank", std::to_string(kind.rank)},
          {"world_size ", "world size", std::to_string(kind.world_size)},
          {"element ", "element type", kind.element + " " + std::to_string(kind.element_bytes)},
          {"shape ", "shape", shape}};
}

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return line;
}

/// What lies between the first line and the hash.
std::string_view checked_body(std::string_view file) {
  std::string_view rest = file;
  const std::string_view first = take_line(rest);
  if (!first.starts_with(first_word)) throw UsageError("is not a recording");
  const auto format = parse_number<int>(first.substr(first_word.size()));
  if (format && format != recording_format) {
    throw UsageError("has format " + std::to_string(*format) + ", and this muster reads format " +
                     std::to_string(recording_format));
  }
  if (rest.size() < hash_digits ||
      !file.ends_with(hash_of(file.substr(0, file.size() - hash_digits))))
    throw UsageError("is damaged: its checksum is wrong. Collect it again");
  return rest.substr(0, rest.size() - hash_digits);
}

std::map<int, std::string_view> layers_in(std::string_view rest, const InputKind& kind) {
  const auto damaged = [] { return UsageError("is damaged: its heading does not fit its data"); };
  for (const Field& field : fields_of(kind)) {
    const std::string_view line = take_line(rest);
    if (!line.starts_with(field.key)) throw damaged();
    if (const std::string found(line.substr(field.key.size())); found != field.value) {
      throw UsageError("was collected with " + std::string(field.in_words) + " " + found +
                       ", but this run has " + field.value);
    }
  }
  std::vector<std::pair<int, std::size_t>> counts;
  for (std::string_view line; (line = take_line(rest)) != "data";) {
    const auto words = split(line, ' ');
    if (words.size() != 3 || words[0] != "layer") throw damaged();
    const auto layer = parse_number<int>(words[1]);
    const auto count = parse_number<std::size_t>(words[2]);
    if (!layer || !count) throw damaged();
    counts.emplace_back(*layer, *count);
  }
  std::map<int, std::string_view> layers;
  for (const auto& [layer, count] : counts) {
    if (count > rest.size() / kind.bytes()) throw damaged();
    if (count > 0) layers[layer] = rest.substr(0, count * kind.bytes());
    rest.remove_prefix(count * kind.bytes());
  }
  if (!rest.empty()) throw damaged();
  return layers;
}

std::string_view chosen_part(const std::map<int, std::string_view>& stored, int layer,
                             std::size_t bytes, std::optional<IterationSpan> span) {
  if (!stored.contains(layer)) {
    std::vector<int> numbers;
    numbers.reserve(stored.size());
    for (const auto& entry : stored) numbers.push_back(entry.first);
    throw UsageError("has no layer " + std::to_string(layer) + ". It has " +
                     (numbers.empty() ? "none" : number_list(numbers)));
  }
  const std::string_view all = stored.at(layer);
  if (!span) return all;
  if (span->last >= all.size() / bytes) {
    throw UsageError("has no iteration " + std::to_string(span->last) + " of layer " +
                     std::to_string(layer) + ". It has 0-" +
                     std::to_string(all.size() / bytes - 1));
  }
  return all.substr(span->first * bytes, (span->last - span->first + 1) * bytes);
}

}  // namespace

std::size_t InputKind::bytes() const {
  std::size_t product = element_bytes;
  for (const std::size_t extent : shape) product *= extent;
  return product;
}

std::string InputKind::file_name() const { return name + ".rank-" + std::to_string(rank) + ".rec"; }

IterationSpan read_iteration_span(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = parse_number<std::size_t>(text.substr(0, dash));
  const auto last =
      dash == std::string_view::npos ? first : parse_number<std::size_t>(text.substr(dash + 1));
  if (!first || !last || *last < *first)
    throw UsageError("expected iterations as 3-7 or 5, not '" + std::string(text) + "'");
  return {*first, *last};
}

std::string write_recording(const InputKind& kind, const LayerValues& values) {
  std::string file = std::string(first_word) + std::to_string(recording_format) + "\n";
  for (const Field& field : fields_of(kind)) file += field.key + field.value + "\n";
  for (const auto& [layer, bytes] : values) {
    file +=
        "layer " + std::to_string(layer) + " " + std::to_string(bytes.size() / kind.bytes()) + "\n";
  }
  file += "data\n";
  for (const auto& [layer, bytes] : values) file += bytes;
  return file + hash_of(file);
}

LayerValues read_recording(std::string_view file, const std::string& origin, const InputKind& kind,
                           const std::vector<int>& layers,
                           std::optional<IterationSpan> iterations) {
  try {
    const auto stored = layers_in(checked_body(file), kind);
    LayerValues values;
    for (const int layer : layers)
      values[layer] = chosen_part(stored, layer, kind.bytes(), iterations);
    return values;
  } catch (const UsageError& error) {
    throw UsageError("cannot replay " + kind.name + ": " + origin + " " + error.what());
  }
}

}  // namespace muster::tracing
