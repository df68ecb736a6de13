# Turns a program's --help into a man page. The variables `name` and `version` give its title.

function escaped(text) {
  gsub(/\\/, "\\\\e", text)
  gsub(/-/, "\\\\-", text)
  gsub(/'/, "\\\\(aq", text)
  return "\\&" text
}

function begin_section(title) {
  section = toupper(title)
  verbatim = section == "SYNOPSIS" || section == "EXAMPLES"
  print ".fi\n.SH \"" section "\""
  if (verbatim) print ".nf"
}

NR == 1 {
  print ".TH " toupper(name) " 1 \"\" \"" version "\" \"User Commands\"\n.ad l\n.nh"
  sub(/^rankscope( [a-z-]+:)? /, "")
  print ".SH NAME\n" name " \\- " escaped($0)
  next
}

/^ *$/ { next }

/^Usage: / {
  begin_section("synopsis")
  sub(/^Usage:/, " ")
}

/^[^ ].*:$/ {
  begin_section(substr($0, 1, length($0) - 1))
  next
}

/^[^ ]/ {
  print ".fi\n.PP\n" escaped($0)
  next
}

# An entry is a term, a gap and a description. Deeply indented lines continue the description.
{
  continues = /^          /
  sub(/^ +/, "")
  if (verbatim || continues) {
    print escaped($0)
    next
  }
  gap = match($0, /  +/)
  print ".TP\n\\fB" escaped(gap ? substr($0, 1, gap - 1) : $0) "\\fR"
  if (gap) print escaped(substr($0, gap + RLENGTH))
}

END {
  begin_section("see also")
  if (name == "rankscope") print "\\fBrankscope\\-\\fICOMMAND\\fR(1), \\fBrankscope\\-server\\fR(1), \\fBrankscope\\-synth\\fR(1)"
  else print "\\fBrankscope\\fR(1)"
  print ".PP\nThe manual is installed in share/doc/rankscope/docs."
}
