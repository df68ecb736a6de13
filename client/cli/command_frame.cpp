#include <set>

#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "client/output/table_maker.h"
#include "common/json_writer.h"

namespace rankscope::client {
namespace {

/// Calls `visit(first column, columns, context)` for each longest stretch of one context.
template <class Visit>
void for_each_stretch(const Row& row, Visit visit) {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t context = 0;
  row.for_each_run([&](std::uint32_t column, std::uint32_t columns, Cell cell) {
    if (cell.context != context && column > begin) {
      visit(begin, column - begin, context);
      begin = column;
    }
    context = cell.context;
    end = column + columns;
  });
  if (end > begin) visit(begin, end - begin, context);
}

void write_context(JsonWriter& json, std::uint32_t context) {
  if (context == 0) {
    json.null();
  } else {
    json.number(context);
  }
}

std::set<std::uint32_t> with_ancestors(const std::vector<std::uint32_t>& contexts, const ContextTree& tree) {
  std::set<std::uint32_t> all;
  for (std::uint32_t context : contexts) {
    while (context != 0 && all.insert(context).second) context = tree.node(context).parent;
  }
  return all;
}

void print_frame_json(const Frame& frame, const ContextTree& tree, Output& out) {
  const pb::FrameHeader& header = frame.header();
  JsonWriter json;
  json.begin_object().key("from_ns").number(header.from_ns()).key("cell_ns").number(header.cell_ns());
  json.key("columns").number(header.columns()).key("exact").boolean(header.exact());
  json.key("selected_tracks").number(header.selected_tracks()).key("rows").begin_array();
  for (const Row& row : frame.rows()) {
    json.begin_object().key("track").number(row.track).key("runs").begin_array();
    for_each_stretch(row, [&](std::uint32_t, std::uint32_t columns, std::uint32_t context) {
      write_context(json.begin_array().number(columns), context);
      json.end_array();
    });
    out.write(json.end_array().end_object().take());
  }
  json.end_array().key("contexts").begin_object();
  for (const std::uint32_t context : with_ancestors(contexts_in(frame), tree)) {
    write_context(json.key(std::to_string(context)).begin_array(), tree.node(context).parent);
    out.write(json.text(tree.function(context).name()).end_array().take());
  }
  out.write(json.end_object().end_object().take());
  out.write("\n");
}

pb::Table stretches_table(const Row& row, const pb::FrameHeader& header, const ContextTree& tree) {
  const auto time_of = [&](std::uint32_t column) { return header.from_ns() + column * header.cell_ns(); };
  auto list = TableMaker::list();
  for_each_stretch(row, [&](std::uint32_t column, std::uint32_t columns, std::uint32_t context) {
    if (context == 0) return;
    list.integer("track", row.track).integer("begin_ns", time_of(column), pb::Column::TIME);
    list.integer("end_ns", time_of(column + columns), pb::Column::TIME).integer("cells", columns);
    list.integer("depth", tree.node(context).depth).text("function", tree.function(context).name());
  });
  return list.table();
}

pb::Table statistics_table(const Frame& frame) {
  auto record = TableMaker::record();
  record.integer("rows", frame.rows().size()).integer("columns", frame.header().columns());
  record.boolean("exact", frame.header().exact())
      .integer("wire_bytes", frame.wire_bytes(), pb::Column::BYTES);
  return record.table();
}

class FrameCommand : public Command {
 public:
  void declare(Options& options) override {
    options.number("--columns", "the least number of columns", columns_, 1, UINT32_MAX);
    options.number("--rows", "the most rows", rows_, 1, UINT32_MAX);
    options.number("--depth", "cut call paths below this depth; the outermost has 0", depth_);
    options.flag("--stat", "fetch and decode the frame, but print only its size", only_statistics_);
    options.flag("--no-wait", "accept a provisional frame while the trace is imported", provisional_);
    scope_.declare(options);
    scope_.declare_order(options);
  }

  void run(Invocation& invocation) override {
    RemoteTrace& trace = invocation.trace();
    pb::FrameRequest query;
    query.set_columns(columns_);
    query.set_rows(rows_);
    if (depth_) query.set_depth(*depth_);
    query.set_allow_palettes(true);
    // A preview numbers its tracks and times by itself, so it cannot show a choice of them.
    const Accept accept = !provisional_       ? Accept::exact
                          : scope_.is_whole() ? Accept::preview
                                              : Accept::provisional;
    scope_.apply(query, trace.info(accept));
    const Frame& frame = trace.frame(query, accept);

    if (only_statistics_) return invocation.print(statistics_table(frame));
    if (invocation.format == Format::json) return print_frame_json(frame, trace.contexts(), invocation.out);
    invocation.print([&](const Invocation::AddTable& add) {
      for (const Row& row : frame.rows()) {
        const pb::Table table = stretches_table(row, frame.header(), trace.contexts());
        if (table.rows() > 0) add(table);
      }
    });
  }

 private:
  Scope scope_;
  std::uint32_t columns_ = 1000;
  std::uint32_t rows_ = 1000;
  std::optional<std::uint32_t> depth_;
  bool only_statistics_ = false;
  bool provisional_ = false;
};

}  // namespace

CommandSpec frame_command() {
  return {"frame", "the cells of a timeline picture, for programs that draw their own",
          "rankscope frame run/traces.otf2 --columns 1920 --rows 1024 --format json\n"
          "rankscope frame @server.json --columns 1920 --rows 1024 --from 1s --to 2s --stat",
          make_command<FrameCommand>};
}

}  // namespace rankscope::client
