#include "server/net/returning_port.h"

#include <chrono>
#include <fstream>

#include "server/net/private_folder.h"

namespace rankscope::net {
namespace {

/// Enough to change an option or rerun a job. The longer a port has been free, the likelier it is that
/// somebody else has served pages from it, which a browser would take for ours.
constexpr std::chrono::hours kPortMemory{1};

void forget_old_ports(const std::filesystem::path& folder) {
  const auto oldest = std::filesystem::file_time_type::clock::now() - kPortMemory;
  std::error_code ignored;
  for (const auto& note : std::filesystem::directory_iterator(folder, ignored)) {
    if (note.path().extension() == ".port" && note.last_write_time(ignored) < oldest)
      std::filesystem::remove(note.path(), ignored);
  }
}

/// Empty if there is no private folder.
std::filesystem::path port_note_of(const std::vector<std::string>& sources) {
  const auto folder = private_folder("rankscope-ports");
  if (!folder) return {};
  forget_old_ports(*folder);
  std::string paths;
  std::error_code ignored;
  for (const std::string& source : sources)
    paths += std::filesystem::absolute(source, ignored).lexically_normal().string() + '\n';
  return *folder / fmt::format("{:x}.port", std::hash<std::string>()(paths));
}

}  // namespace

ReturningPort::~ReturningPort() { remember(); }

std::uint16_t ReturningPort::listen(Server& server, PortOptions options,
                                    std::optional<std::uint16_t> wanted) {
  options.address.port = wanted.value_or(0);
  if (wanted) return server.listen(std::move(options));
  note_ = port_note_of(sources_);
  if (!(std::ifstream(note_) >> options.address.port)) options.address.port = 0;
  try {
    port_ = server.listen(options);
  } catch (const Error&) {
    options.address.port = 0;
    port_ = server.listen(std::move(options));
  }
  remember();
  return port_;
}

void ReturningPort::remember() const {
  if (port_ != 0) std::ofstream(note_) << port_ << '\n';
}

}  // namespace rankscope::net
