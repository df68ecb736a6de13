#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/import/options.h"

namespace rankscope {
namespace pb {
class Reply;
class Request;
}  // namespace pb

namespace testing {

/// A value of a table. `text` spells out any kind: "12", "0.5", "null", and a list joined by ";".
struct Value {
  std::string text;
  bool null = false;
  std::int64_t integer = 0;
  double real = 0;
  std::vector<Value> list;
};
using Record = std::map<std::string, Value>;
using Records = std::vector<Record>;

/// A line for each record, with the values of `columns` joined by spaces.
std::vector<std::string> lines_of(const Records& records, const std::vector<std::string>& columns);

struct ServerSetup {
  int ranks = 1;
  unsigned threads = 1;
  ImportOptions options;  ///< Without a `cache_dir` the server has an empty cache of its own.
  std::vector<std::string> baseline;
  /// If set, the trace is what this gives the sink for each of `parts` parts, and the paths only name it.
  std::function<void(std::size_t part, TraceSink& sink)> script;
  std::size_t parts = 1;
};

/// The real engine, with its ranks as threads of this process and no network.
class LocalServer {
 public:
  /// Throws if the trace is not recognised. Later failures are thrown by the queries.
  explicit LocalServer(std::vector<std::string> paths, ServerSetup setup = {});
  ~LocalServer();

  /// The replies that have a body other than progress. A failure is thrown as an Error.
  std::vector<pb::Reply> ask(pb::Request request);
  /// The tables of the answer, by name.
  std::map<std::string, Records> tables(const pb::Request& request);
  /// Its unnamed table.
  Records table(const pb::Request& request) { return tables(request).at(""); }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace testing
}  // namespace rankscope
