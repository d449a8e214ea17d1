muster_library(muster_core
  model/merge.cpp
  model/outcome.cpp
  text/filter.cpp
  text/phrases.cpp)
