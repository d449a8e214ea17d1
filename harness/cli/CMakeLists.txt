add_executable(muster_runner main.cpp)
add_executable(muster::runner ALIAS muster_runner)
set_target_properties(muster_runner PROPERTIES OUTPUT_NAME muster)
