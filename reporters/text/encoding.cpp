#include "reporters/text/encoding.hpp"
#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"

#include <iconv.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <strings.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <system_error>

namespace muster {

std::string to_utf8(std::string bytes, std::string declared) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  const rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> marked(memory);
  // By rapidjson::UTFType. iconv takes the byte order from the mark.
  constexpr std::array names = {"UTF-8", "UTF-16", "UTF-16", "UTF-32", "UTF-32"};
  const std::string encoding = marked.HasBOM() ? names.at(marked.GetType()) : std::move(declared);
  if (!marked.HasBOM() && marked.GetType() != rapidjson::kUTF8)
    throw BadEncoding("it looks like UTF-16 or UTF-32 without a byte order mark");
  if (::strcasecmp(encoding.c_str(), "UTF-8") == 0)
    return std::move(bytes.erase(0, marked.HasBOM() ? 3 : 0));

  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw BadEncoding("its encoding, " + encoding + ", is unknown here");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text;
  std::array<char, 16384> buffer{};
  char* input = bytes.data();
  for (std::size_t input_left = bytes.size(); input_left > 0;) {
    char* output = buffer.data();
    std::size_t room = buffer.size();
    if (::iconv(opened, &input, &input_left, &output, &room) == SIZE_MAX && errno != E2BIG)
      throw BadEncoding("it is truncated or not valid " + encoding);
    text.append(buffer.data(), output);
  }
  return text;
}

std::string read_text_file(const std::string& path) {
  constexpr std::size_t most_bytes = 1 << 20;
  try {
    std::string bytes = read_file(path, most_bytes);
    if (bytes.size() > most_bytes) throw UsageError(path + " is larger than 1 MiB");
    std::string text = to_utf8(std::move(bytes));
    if (text.find('\0') != std::string::npos) throw BadEncoding("it holds null bytes");
    return text;
  } catch (const std::system_error& error) {
    throw UsageError("cannot read " + path + ": " + error.code().message());
  } catch (const BadEncoding& error) {
    throw UsageError(path + ": " + error.what());
  }
}

}  // namespace muster
