target_sources(muster_core PRIVATE capture.cpp findings.cpp marks.cpp recording.cpp timeline.cpp)
