muster_library(muster_doctor children.cpp diagnosis.cpp doctor.cpp examine.cpp)
target_link_libraries(muster_doctor PUBLIC muster_session
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
