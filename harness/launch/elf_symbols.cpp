#include "harness/launch/elf_symbols.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "core/os/descriptor.hpp"

namespace muster {
namespace {

/// As many of them as the file has.
template <class T>
std::vector<T> read_array(int fd, std::uint64_t offset, std::uint64_t bytes) {
  const std::string raw = read_at(fd, offset, std::min(bytes, size_of_file(fd)));
  std::vector<T> items(raw.size() / sizeof(T));
  if (!items.empty()) std::memcpy(items.data(), raw.data(), items.size() * sizeof(T));
  return items;
}

}  // namespace

bool imports_any(const std::string& program, const std::vector<std::string>& symbols) {
  const Descriptor file(::open(program.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return false;
  const auto header = read_array<Elf64_Ehdr>(file.get(), 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  const auto sections =
      read_array<Elf64_Shdr>(file.get(), header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections.size()) continue;
    const Elf64_Shdr& strings = sections[table.sh_link];
    std::vector<char> names = read_array<char>(file.get(), strings.sh_offset, strings.sh_size);
    names.push_back('\0');
    for (const auto& symbol : read_array<Elf64_Sym>(file.get(), table.sh_offset, table.sh_size)) {
      if (symbol.st_shndx == SHN_UNDEF && symbol.st_name < names.size() &&
          std::count(symbols.begin(), symbols.end(), &names[symbol.st_name]) > 0) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace muster
