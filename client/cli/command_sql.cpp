#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

class SqlCommand : public Command {
 public:
  void declare(Options& options) override {
    options.value("--each-process", "STATEMENT",
                  "run this first for each process, on all ranks; its rows are the table parts",
                  [this](const std::string& word) {
                    if (word.empty()) fail(ErrorCode::bad_request, "the statement is empty");
                    each_process_ = word;
                  });
    options.flag("--schema", "list the tables and their columns instead", wants_schema_);
    scope_.declare(options);
  }

  void take_operands(Words& operands, bool has_source) override {
    if (wants_schema_) return;
    if (operands.size() < (has_source ? 2 : 1)) {
      fail(ErrorCode::bad_request,
           "there is no statement; add one in quotes, such as 'SELECT * FROM slots', or --schema");
    }
    statement_ = operands.back();
    operands.pop_back();
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::SqlRequest& query = *request.mutable_sql();
    query.set_statement(to_utf8(statement_));
    query.set_each_process(to_utf8(each_process_));
    query.set_schema(wants_schema_);
    scope_.apply(query, invocation.info());
    if (wants_schema_ && !invocation.limit) invocation.limit = Invocation::kNoLimit;
    invocation.limit_rows(query);
    invocation.print(request);
  }

 private:
  Scope scope_;
  std::string statement_;
  std::string each_process_;
  bool wants_schema_ = false;
};

}  // namespace

CommandSpec sql_command() {
  return {
      "sql",
      "answer an SQL statement about the calls, messages, launches and counters",
      "rankscope sql run/traces.otf2 --schema\n"
      "rankscope sql run/traces.otf2 'SELECT * FROM slots ORDER BY duration_ns DESC LIMIT 5'\n"
      "rankscope sql run/traces.otf2 --each-process 'SELECT count(*) AS n FROM slots' 'SELECT * FROM parts'",
      make_command<SqlCommand>,
      CommandSpec::Kind::query,
      "SOURCE... STATEMENT"};
}

}  // namespace rankscope::client
