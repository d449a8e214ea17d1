add_compile_options("$<$<CONFIG:Release>:-O2>")

add_subdirectory(topology)
add_subdirectory(plan)
add_subdirectory(launch)
add_subdirectory(supervise)
add_subdirectory(gate)
add_subdirectory(shake)
add_subdirectory(sources)
add_subdirectory(results)
add_subdirectory(run)
add_subdirectory(cluster)
add_subdirectory(trace)
add_subdirectory(profile)
add_subdirectory(session)
add_subdirectory(doctor)
add_subdirectory(cli)

# These run once or wait for the system, and are slow to optimise. At -O0, their copies of the
# standard library's functions would slow the whole runner.
foreach(part cli cluster doctor gate launch profile runner session shake sources topology trace)
  target_compile_options(muster_${part} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>")
endforeach()
