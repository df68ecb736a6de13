# cmake -DFOLDER=... -DOUTPUT=... -P embed.cmake
# Writes the definition of viewer_files(). String literals compile far faster than lists of bytes.
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.gz "application/gzip")
set(type.svg "image/svg+xml")

file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(name IN LISTS names)
  get_filename_component(suffix ${name} LAST_EXT)
  if(NOT DEFINED type${suffix})
    message(FATAL_ERROR "No content type is known for ${FOLDER}/${name}")
  endif()
  file(SIZE ${FOLDER}/${name} size)
  file(READ ${FOLDER}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", \"${type${suffix}}\", {\"${escaped}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"client/viewer/files.h\"

std::span<const rankscope::ViewerFile> rankscope::viewer_files() {
  static constexpr ViewerFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
