#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/destination.h"
#include "common/words.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {

enum class ReportFormat { html, markdown };

/// What a report is about, and how it gets its answers: by running the very commands that it names.
struct ReportSubject {
  std::string title;
  pb::Info info;
  std::optional<pb::Info> baseline;
  Words window;  // As options.
  Words selection;
  /// These take a command's words without a source, and give its tables or its PNG picture.
  std::function<std::vector<pb::Table>(const Words&)> ask;
  std::function<std::string(const Words&)> draw;
};

/// The whole file. It holds no date, so the same trace gives the same bytes.
std::string compose_report(const ReportSubject& subject, ReportFormat format);

/// A report may take the place of an earlier one that nobody has edited.
OutputKind report_kind();

}  // namespace rankscope::client
