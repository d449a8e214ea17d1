#pragma once

// A stand-in for CUPTI. With an empty MUSTER_CUPTI, muster finds it in the program itself.

namespace standin {

/// Tells any subscriber of a kernel that starts now, by the host's clock. With a negative length,
/// it ends now.
void trace_kernel(const char* symbol, int blocks, int registers, double microseconds,
                  int stream = 1);

}  // namespace standin
