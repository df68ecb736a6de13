#include "client/output/diagnosis.h"

#include "client/lib/wire.h"
#include "client/output/readable.h"

namespace rankscope::client {

std::vector<Efficiency> efficiencies_of(const TableOf<tables::diagnose::kRecord>& record) {
  std::vector<Efficiency> known;
  using Figure = std::pair<const ColumnView&, std::size_t>;
  for (const auto& [figure, depth] :
       {Figure(record["parallel_efficiency"], 0), Figure(record["load_balance"], 1),
        Figure(record["communication_efficiency"], 1), Figure(record["serialisation_efficiency"], 2),
        Figure(record["transfer_efficiency"], 2), Figure(record["process_efficiency"], 0),
        Figure(record["thread_efficiency"], 0), Figure(record["thread_load_balance"], 1),
        Figure(record["thread_synchronisation_efficiency"], 1)}) {
    if (!figure.is_null(0)) known.push_back({readable_heading(figure), depth, figure.real(0)});
  }
  return known;
}

Words rounded_window_words(Interval window) {
  if (!is_valid_time(window.begin) || !is_valid_time(window.end)) fail_protocol("a window is impossible");
  Time unit = 1;
  while (unit <= window.length() / 1000) unit *= 10;
  const auto rounded_down = [&](Time time) { return time - (time % unit + unit) % unit; };
  const Interval rounded{rounded_down(window.begin), -rounded_down(-window.end)};
  TimeStyle style;
  style.include(rounded.begin);
  style.include(rounded.end);
  Words words{"--from=" + style(rounded.begin), "--to=" + style(rounded.end)};
  for (std::string& word : words) std::erase(word, ' ');
  return words;
}

}  // namespace rankscope::client
