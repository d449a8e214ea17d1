# A user's project, which the route campaign configures once. It calls muster_discover_tests in
# every form that a trial may draw, and leaves each form's entries in a file for ctest to include.
cmake_minimum_required(VERSION 3.22)
project(campaign_entries LANGUAGES NONE)
include("${CMAKE_CURRENT_SOURCE_DIR}/../../../../cmake/MusterDiscoverTests.cmake")

function(import_program name path)
  add_executable(${name} IMPORTED)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${path}")
endfunction()
import_program(muster::runner "${RUNNER}")
import_program(linked "${LINKED_SUBJECT}")
import_program(plain "${PLAIN_SUBJECT}")

# The properties of the entries, by how the late tests come to exist.
file(WRITE "${PROJECT_BINARY_DIR}/data/late" "")
set(by_properties WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/data" ENVIRONMENT CAMPAIGN_LATE_FILE=late)
set(by_fixture FIXTURES_REQUIRED late_file)
set(by_earlier_entry "")

foreach(subject linked plain)
  foreach(per SUITE TEST BINARY)
    foreach(ranks 2 3 4)
      foreach(source by_properties by_fixture by_earlier_entry)
        muster_discover_tests(${subject} PER ${per} RANKS ${ranks} PROPERTIES ${${source}})
        get_property(files DIRECTORY PROPERTY TEST_INCLUDE_FILES)
        list(GET files -1 entries)
        file(WRITE "${PROJECT_BINARY_DIR}/${subject}-${per}-${ranks}-${source}.cmake"
             "include(\"${entries}\")\n")
      endforeach()
    endforeach()
  endforeach()
endforeach()
