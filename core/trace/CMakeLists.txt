target_sources(muster_core PRIVATE capture.cpp findings.cpp recording.cpp timeline.cpp)
