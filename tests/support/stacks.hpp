#pragma once

// A pattern for the frame of a test whose source is `file`, as this build can show it.
#ifdef MUSTER_HAS_LIBBACKTRACE
#define TEST_FRAME_IN(file) "TestBody[^\n]*" file ":[0-9]+"
#else
#define TEST_FRAME_IN(file) "TestBody.*no files or lines: muster was built without libbacktrace"
#endif
