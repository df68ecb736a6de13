rankscope_library(formats USES rankscope_model)

# Each folder here makes the library rankscope_format_FOLDER, unless a dependency is missing.
rankscope_add_folders()
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  if(TARGET rankscope_format_${folder})
    target_link_libraries(rankscope_formats PUBLIC rankscope_format_${folder})
  endif()
endforeach()
