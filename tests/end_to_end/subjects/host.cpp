// A command that knows nothing of muster. Its first argument says what it does.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

[[gnu::noinline]] void wait_for_ever() {
  for (;;) pause();
}

/// The second free aborts within the allocator: glibc's own, and not that of any sanitizer.
[[gnu::noinline]] void corrupt_the_heap() {
  void* block =
      reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_DEFAULT, "__libc_malloc"))(4096);
  const auto release = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, "__libc_free"));
  release(block);
  release(block);
}

int main(int /*argc*/, char** argv) {
  const std::string what = argv[1];
  std::puts("its last words");
  if (what == "hangs") wait_for_ever();
  if (what == "crashes") corrupt_the_heap();
  void* library = dlopen(CALLER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  // As Python's os._exit, which runs no destructor.
  _exit(reinterpret_cast<int (*)(const char*)>(dlsym(library, "call_nccl"))(argv[1]));
}
