// Built twice: as a library that stands in for MPI, and as a program that calls it.

#ifdef AS_LIBRARY
extern "C" int MPI_Init(int* /*argc*/, char*** /*argv*/) { return 0; }
#else
extern "C" int MPI_Init(int* argc, char*** argv);
int main(int argc, char** argv) { return MPI_Init(&argc, &argv); }
#endif
