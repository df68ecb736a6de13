rankscope_library(format_mpe USES rankscope_model rankscope_format_input)

# MPE names its colours as X11 does. The system's table of them is built in.
find_file(X11_COLORS rgb.txt PATHS /usr/share/X11 /etc/X11 /opt/X11/share/X11 NO_DEFAULT_PATH)
set(colors "")
if(X11_COLORS)
  file(READ ${X11_COLORS} colors)
else()
  message(STATUS "No X11 rgb.txt: states of CLOG2 and SLOG-1 traces will get palette colours")
endif()
file(CONFIGURE OUTPUT x11_colors.inc CONTENT "R\"rgb(@colors@)rgb\"\n" @ONLY)
target_include_directories(rankscope_format_mpe PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
