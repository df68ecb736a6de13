#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "client/cli/access.h"
#include "client/cli/options.h"
#include "client/output/printer.h"

namespace rankscope::client {

/// What a command runs with.
class Invocation {
 public:
  Invocation(Access& to_source, Output& results) : access(to_source), out(results) {}

  /// These connect, if that has not happened yet.
  RemoteTrace& trace() { return access.trace(); }
  const pb::Info& info() { return trace().info(); }

  /// Prints the tables that `produce` hands to its argument, in the user's format and up to the limit.
  using AddTable = std::function<void(const pb::Table&)>;
  void print(const std::function<void(const AddTable&)>& produce);
  void print(const pb::Table& table);
  /// Asks the server, and prints its answer.
  void print(const pb::Request& request);

  /// Tells the user something about the answer, unless that is for another command.
  void remark(std::string_view line) const;

  /// Has the server stop where printing will. One more row than the default limit shows whether it cut any.
  template <class Query>
  void limit_rows(Query& query) const {
    if (const auto most = row_limit()) query.set_limit(limit ? *most : *most + 1);
  }

  Access& access;
  Output& out;
  Format format = Format::table;
  std::optional<std::uint64_t> limit;  // As the user gave it; kNoLimit for "all".
  int exit_status = 0;
  /// If set, these take the place of the format's printer, and of a picture's file.
  std::function<std::unique_ptr<Printer>()> make_own_printer;
  std::function<void(std::string picture)> take_picture;
  bool is_for_another_command = false;

  static constexpr std::uint64_t kNoLimit = UINT64_MAX;

 private:
  std::optional<std::uint64_t> row_limit() const;
};

/// One run of one command: `declare` binds options to members, and `run` uses them.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& /*options*/) {}
  /// May take the operands that are its own, such as a pattern. The rest name the source; a batch has none.
  virtual void take_operands(Words& /*operands*/, bool /*has_source*/) {}
  virtual void run(Invocation& invocation) = 0;
};

struct CommandSpec {
  enum class Kind {
    query,    // Prints an answer, and can be part of a batch.
    task,     // Prints an answer, but needs a source of its own.
    session,  // Has no --format.
  };

  std::string_view name;
  std::string_view summary;   // Empty for a command that people do not use.
  std::string_view examples;  // One a line.
  std::unique_ptr<Command> (*make)();
  Kind kind = Kind::query;
  std::string_view operands = "SOURCE...";
};

template <class Concrete>
std::unique_ptr<Command> make_command() {
  return std::make_unique<Concrete>();
}

}  // namespace rankscope::client
