#include "harness/launch/elf_symbols.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/os/descriptor.hpp"

namespace muster {
namespace {

/// Returns fewer items if the file ends early.
template <class T>
std::vector<T> read_array(int fd, std::uint64_t offset, std::uint64_t bytes) {
  const std::string raw = read_at(fd, offset, std::min(bytes, size_of_file(fd)));
  std::vector<T> items(raw.size() / sizeof(T));
  if (!items.empty()) std::memcpy(items.data(), raw.data(), items.size() * sizeof(T));
  return items;
}

/// None unless it is a 64-bit ELF file.
std::vector<Elf64_Shdr> sections_of(const Descriptor& file) {
  if (!file) return {};
  const auto header = read_array<Elf64_Ehdr>(file.get(), 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return {};
  }
  return read_array<Elf64_Shdr>(file.get(), header[0].e_shoff,
                                header[0].e_shnum * sizeof(Elf64_Shdr));
}

bool starts_mpi(std::string_view symbol) {
  return symbol == "MPI_Init" || symbol == "MPI_Init_thread" || symbol == "MPI_Session_init" ||
         symbol == "mpi_init_" || symbol == "mpi_init_thread_";
}

}  // namespace

bool is_mpi_library(const std::string& file_name) {
  return file_name.starts_with("libmpi.so") || file_name.starts_with("libmpi_") ||
         file_name.starts_with("libmpich");
}

MpiUse mpi_use_of(const std::string& program) {
  const Descriptor file(::open(program.c_str(), O_RDONLY | O_CLOEXEC));
  const std::vector<Elf64_Shdr> sections = sections_of(file);
  MpiUse use;
  for (const Elf64_Shdr& table : sections) {
    // A statically linked MPI appears only in the full symbol table.
    const bool has_symbols = table.sh_type == SHT_DYNSYM || table.sh_type == SHT_SYMTAB;
    if ((!has_symbols && table.sh_type != SHT_DYNAMIC) || table.sh_link >= sections.size())
      continue;
    const Elf64_Shdr& strings = sections[table.sh_link];
    const std::string names =
        read_at(file.get(), strings.sh_offset, std::min(strings.sh_size, size_of_file(file.get())));
    const auto name_at = [&](std::size_t at) { return &names[std::min(at, names.size())]; };
    if (has_symbols) {
      for (const auto& symbol : read_array<Elf64_Sym>(file.get(), table.sh_offset, table.sh_size))
        use.initialises = use.initialises || starts_mpi(name_at(symbol.st_name));
      continue;
    }
    for (const auto& entry : read_array<Elf64_Dyn>(file.get(), table.sh_offset, table.sh_size)) {
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string library = name_at(entry.d_un.d_val);
      use.linked = use.linked || is_mpi_library(library);
      use.open_mpi = use.open_mpi || library == "libmpi.so.40";
    }
  }
  return use;
}

std::vector<std::size_t> hashes_of_code(const std::string& library) {
  const Descriptor file(::open(library.c_str(), O_RDONLY | O_CLOEXEC));
  std::vector<std::size_t> hashes;
  for (const Elf64_Shdr& part : sections_of(file)) {
    if (part.sh_type != SHT_PROGBITS || (part.sh_flags & SHF_ALLOC) == 0) continue;
    hashes.push_back(std::hash<std::string>()(
        read_at(file.get(), part.sh_offset, std::min(part.sh_size, size_of_file(file.get())))));
  }
  return hashes;
}

}  // namespace muster
