muster_library(muster_gate baseline.cpp baseline_file.cpp comparison.cpp coverage.cpp gate.cpp
               paired_gate.cpp save.cpp turns.cpp)
target_link_libraries(muster_gate PUBLIC muster_core
                      PRIVATE muster_reporters fmt::fmt nlohmann_json::nlohmann_json)
