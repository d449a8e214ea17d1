// A library that never finishes loading.

#include <unistd.h>

[[gnu::constructor]] void loads_for_ever() {
  for (;;) pause();
}
