# Writes the source file that defines what assets.hpp declares.
# usage: cmake -DSTYLE=FILE -DSCRIPTS=FILE;FILE... -DOUTPUT=FILE -P embed.cmake
file(READ "${STYLE}" style)
set(script "")
foreach(file IN LISTS SCRIPTS)
  file(READ "${file}" text)
  string(APPEND script "${text}")
endforeach()
file(WRITE "${OUTPUT}" "#include \"reporters/html/assets.hpp\"

const std::string_view muster::html::style = R\"asset(${style})asset\";
const std::string_view muster::html::script = R\"asset(${script})asset\";
")
