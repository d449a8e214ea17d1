#pragma once

// Turns any message that has `fields` into a frame, and back.

#include <bit>
#include <cstring>
#include <variant>
#include <vector>

#include "core/protocol/fields.hpp"

namespace muster::protocol {

static_assert(std::endian::native == std::endian::little);
using Length = std::uint32_t;

class Writer {
 public:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      std::apply([&](const auto&... field) { (this->put(field), ...); }, fields(value));
    }
  }
  void put(const std::string& text) {
    put(static_cast<Length>(text.size()));
    bytes_ += text;
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(static_cast<Length>(values.size()));
    for (const T& value : values) put(value);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class... Messages>
  void put(const std::variant<Messages...>& message) {
    put(static_cast<std::uint8_t>(message.index()));
    std::visit([this](const auto& held) { this->put(held); }, message);
  }

  std::string frame() && {
    const std::size_t size = bytes_.size() - sizeof(Length);
    if (size > largest_frame) throw ProtocolError("a message is larger than 1 GiB");
    const auto length = static_cast<Length>(size);
    std::memcpy(bytes_.data(), &length, sizeof length);
    return std::move(bytes_);
  }

 private:
  std::string bytes_ = std::string(sizeof(Length), '\0');
};

class Reader {
 public:
  explicit Reader(std::string_view body) : rest_(body) {}

  template <class T>
  T get() {
    T value{};
    fill(value);
    return value;
  }

  template <class T>
  T get_last() {
    T value = get<T>();
    if (!rest_.empty()) throw ProtocolError("a message has bytes left over");
    return value;
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw ProtocolError("a message is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  void fill(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
      if constexpr (std::is_enum_v<T>) {
        if (value > last_of(value)) throw ProtocolError("a message holds an unknown code");
      }
    } else {
      std::apply([&](auto&... field) { (this->fill(field), ...); }, fields(value));
    }
  }
  void fill(bool& value) { value = get<std::uint8_t>() != 0; }
  void fill(std::string& text) { text = take(get<Length>()); }
  template <class T>
  void fill(std::vector<T>& values) {
    for (auto count = get<Length>(); count > 0; --count) values.push_back(get<T>());
  }
  template <class T>
  void fill(std::optional<T>& value) {
    if (get<bool>()) value = get<T>();
  }
  template <class... Messages>
  void fill(std::variant<Messages...>& message) {
    const std::size_t wanted = get<std::uint8_t>();
    std::size_t index = 0;
    if (!((index++ == wanted && (fill(message.template emplace<Messages>()), true)) || ...)) {
      throw ProtocolError("a message is of an unknown kind");
    }
  }

  std::string_view rest_;
};

template <class... Parts>
std::string frame_of(const Parts&... parts) {
  Writer writer;
  (writer.put(parts), ...);
  return std::move(writer).frame();
}

}  // namespace muster::protocol
