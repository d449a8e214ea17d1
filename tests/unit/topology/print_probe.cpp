// The probe's child process, for probe_test.cpp.

#include <cstdio>

#include "harness/topology/probe.hpp"

int main() { return std::puts(muster::probe_here().c_str()) < 0 ? 1 : 0; }
