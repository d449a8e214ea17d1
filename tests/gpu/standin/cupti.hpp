#pragma once

// A stand-in for CUPTI. With an empty MUSTER_CUPTI, muster finds it in the program itself.

namespace standin {

/// Tells any subscriber of a kernel that has run.
void trace_kernel(const char* symbol, int blocks, int registers, double microseconds);

}  // namespace standin
