#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/output/output.h"
#include "client/output/table_view.h"

namespace rankscope::client {

enum class Format { table, json, csv };

/// Prints one answer as its batches come, in bounded memory.
class Printer {
 public:
  virtual ~Printer() = default;

  /// Rows beyond `limit` are left out of each table.
  void set_limit(std::optional<std::uint64_t> limit) { limit_ = limit; }
  void add(const pb::Table& batch);
  void finish();
  bool left_rows_out() const { return left_rows_out_; }

 protected:
  virtual void begin_table(const TableView& batch) = 0;
  /// Only the first `rows` are to be printed.
  virtual void add_rows(const TableView& batch, std::size_t rows) = 0;
  virtual void end_table() {}
  virtual void end_answer() {}

 private:
  std::optional<std::uint64_t> limit_;
  std::optional<std::string> table_name_;
  std::size_t columns_ = 0;
  std::uint64_t rows_printed_ = 0;
  bool left_rows_out_ = false;
};

/// One line of JSON, shaped as table.proto says.
std::unique_ptr<Printer> make_json_printer(Output& out);

/// RFC 4180 with plain line feeds. Text that a spreadsheet would run gets an apostrophe in front. Lists are
/// joined by semicolons, and tables are parted by an empty line.
std::unique_ptr<Printer> make_csv_printer(Output& out);

/// Aligned columns with readable units. Names are shortened to fit `width`, unless that is 0.
std::unique_ptr<Printer> make_text_printer(Output& out, unsigned width);

/// For programs that take many rows. Each batch is a chunk, after which `on_chunk` is called, and the answer
/// ends with the line `null`. docs/cli.md has the layout.
std::unique_ptr<Printer> make_chunk_printer(Output& out, std::function<void()> on_chunk);

std::unique_ptr<Printer> make_printer(Format format, Output& out);

}  // namespace rankscope::client
