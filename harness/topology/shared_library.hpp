#pragma once

#include <dlfcn.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>
#include <string>

#include "core/model/error.hpp"
#include "harness/topology/nvidia_api.hpp"

namespace muster {

/// A library loaded at run time.
class SharedLibrary {
 public:
  /// Nothing if no such library is installed. Throws MachineError if it is, but does not load.
  static std::optional<SharedLibrary> open(const std::string& soname) {
    // The driver starts threads, so its code must stay mapped.
    if (void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)) {
      return SharedLibrary(soname, handle);
    }
    // dlopen has no error codes. Its message starts with the file at fault, which is another one
    // where a dependency is missing.
    const std::string cause = dlerror();
    if (cause.starts_with(soname + ":") && cause.ends_with(std::strerror(ENOENT))) {
      return std::nullopt;
    }
    throw MachineError("cannot load " + soname + ": " + cause);
  }

  template <typename Function>
  bool has(Symbol<Function> symbol) const {
    return dlsym(handle_.get(), symbol.name) != nullptr;
  }

  template <typename Function>
  Function* operator[](Symbol<Function> symbol) const {
    void* const address = dlsym(handle_.get(), symbol.name);
    if (address == nullptr) {
      throw MachineError(soname_ + " lacks " + symbol.name + "; the driver is too old");
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  SharedLibrary(std::string soname, void* handle)
      : soname_(std::move(soname)), handle_(handle, dlclose) {}

  std::string soname_;
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace muster
