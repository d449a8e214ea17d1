// Prints the file that the tracer takes for CUPTI. usage: print_cupti [LIBRARY TO LOAD FIRST]

#include <dlfcn.h>
#include <link.h>

#include <iostream>

#include "fixtures/trace/cupti_library.hpp"

int main(int argc, char** argv) {
  if (argc > 1 && ::dlopen(argv[1], RTLD_NOW) == nullptr) return 2;
  link_map* library = nullptr;
  if (::dlinfo(muster::tracing::open_cupti(), RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0)
    return 1;
  std::cout << library->l_name;
}
