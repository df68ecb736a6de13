#include "client/lib/trace_address.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/lib/json_records.h"
#include "client/lib/posix.h"
#include "common/ascii.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// The colon that ends the host in HOST:REST, as scp finds it.
std::size_t find_host_end(std::string_view word) {
  std::size_t colon = word.find(':');
  if (word.find('[') < colon) colon = word.find(':', word.find(']'));
  return colon > 0 && colon < word.find('/') ? colon : std::string_view::npos;
}

std::string without_brackets(std::string_view host) {
  std::string bare(host);
  std::erase_if(bare, [](char c) { return c == '[' || c == ']'; });
  return bare;
}

TraceAddress classify_source(const std::string& word) {
  using enum TraceAddress::Kind;
  std::error_code ignored;
  if (std::filesystem::exists(word, ignored)) return {traces, "", {word}};
  if (word.starts_with('@')) return {connection_file, "", {word.substr(1)}};
  if (parse_address(word)) return {address, "", {word}};
  const std::size_t colon = find_host_end(word);
  if (colon == std::string::npos) return {traces, "", {word}};

  const std::string machine = without_brackets(word.substr(0, colon));
  const std::string path = word.substr(colon + 1);
  if (path.starts_with("//") && machine.starts_with("http")) {
    fail(ErrorCode::bad_request, "a web address is no source; give the server as @FILE or HOST:PORT");
  }
  if (path.starts_with('@')) return {connection_file, machine, {path.substr(1)}};
  return {traces, machine, {path}};
}

}  // namespace

TraceAddress parse_source(const Words& words) {
  if (words.empty()) {
    fail(ErrorCode::bad_request, "no source is given; name a trace, @FILE, HOST:PORT or [USER@]HOST:PATH");
  }
  TraceAddress source = classify_source(words[0]);
  source.names.clear();
  for (const std::string& word : words) {
    const TraceAddress next = classify_source(word);
    if (next.names[0].empty()) fail(ErrorCode::bad_request, "the source '{}' lacks a path; add one", word);
    const bool joins = source.kind == TraceAddress::Kind::traces && next.kind == source.kind &&
                       next.machine == source.machine;
    if (!source.names.empty() && !joins) {
      fail(ErrorCode::bad_request, "{} and {} are not one source; give one server, or traces on one machine",
           words[0], word);
    }
    source.names.push_back(next.names[0]);
  }
  return source;
}

std::optional<Endpoint> parse_address(std::string_view word) {
  const std::size_t colon = find_host_end(word);
  if (colon == std::string_view::npos || word.find('@') < colon) return std::nullopt;
  const auto port = number_from<std::uint16_t>(word.substr(colon + 1));
  if (!port) return std::nullopt;
  return Endpoint{without_brackets(word.substr(0, colon)), *port};
}

Endpoint read_connection_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) {
    fail(ErrorCode::not_found,
         "there is no connection file {}; its server has ended or is not up yet, so start one with "
         "--connection-file",
         path.string());
  }
  std::string json(kLargestConnectionFile, '\0');
  const auto size = file ? read(file.get(), json.data(), json.size()) : -1;
  if (size < 0) fail_system("read the connection file", path.string());
  json.resize(size);

  const auto records = parse_json_records(json);
  const JsonRecord record = records && records->size() == 1 ? records->front() : JsonRecord{};
  const auto port = record.get<std::int64_t>("port");
  Endpoint endpoint{record.get<std::string>("host"), static_cast<std::uint16_t>(port),
                    record.get<std::string>("token"), record.get<std::string>("url"),
                    record.get<std::string>("certificate_sha256")};
  if (record.members.contains("uid")) endpoint.uid = record.get<std::int64_t>("uid");
  const bool unpinned = record.get<bool>("tls") && endpoint.certificate_sha256.empty();
  if (endpoint.host.empty() || port <= 0 || port != endpoint.port || unpinned) {
    fail(ErrorCode::corrupt,
         "{} is not a connection file; name the one that a server wrote for --connection-file, or leave out "
         "the @ for a trace",
         path.string());
  }
  return endpoint;
}

}  // namespace rankscope::client
