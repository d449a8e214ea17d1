# All that building muster needs, without root. docs/installing.md has the commands.
name: muster
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pip
  - cli11 >=2.1
  - fmt >=8
  - gmock >=1.11
  - gtest >=1.11
  - libboost-devel >=1.74
  - libsqlite
  - nlohmann_json >=3.10
  - rapidjson
  - tinyxml2 >=9
  - tomlplusplus >=3
