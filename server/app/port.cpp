#include "server/app/port.h"

#include "client/keeper/returning_port.h"
#include "client/viewer/files.h"
#include "common/host.h"
#include "common/system.h"
#include "common/text.h"
#include "server/net/token.h"

namespace rankscope::app {
namespace {

constexpr std::size_t kMostTokenBytes = 1024;

std::string choose_token() {
  std::string token = environment("RANKSCOPE_TOKEN");
  if (token.size() > kMostTokenBytes || printable(token) != token) {
    fail(ErrorCode::bad_request, "RANKSCOPE_TOKEN must be printable text of at most {} bytes",
         kMostTokenBytes);
  }
  return token.empty() ? net::make_token() : token;
}

std::optional<net::TlsIdentity> choose_tls(const Options& options, const net::Address& address) {
  if (!options.tls_certificate.empty())
    return net::TlsIdentity::from_files(options.tls_certificate, options.tls_key);
  if (address.loopback || options.no_tls) return std::nullopt;
  return net::TlsIdentity::self_signed();
}

net::Site viewer_site(const Options& options) {
  net::Site site{.host_names = {options.listen.host}, .public_url = options.public_url};
  if (const auto machine = net::Authority::parse(host_name())) site.host_names.push_back(machine->host);
  for (const auto& file : viewer_files()) site.files.push_back({file.path, file.content_type, file.content});
  return site;
}

/// The name by which clients reach `address`.
std::string reachable_host(const Options& options, const net::Address& address) {
  if (address.loopback) return address.ip;
  return address.every_interface ? host_name() : options.listen.host;
}

}  // namespace

Endpoint open_port(net::Server& server, const Options& options) {
  const auto address = net::resolve(options.listen.host, options.listen.port.value_or(0));
  const auto tls = choose_tls(options, address);
  Endpoint endpoint{.host = reachable_host(options, address),
                    .token = choose_token(),
                    .certificate_sha256 = tls ? tls->fingerprint() : ""};
  endpoint.port = client::listen_on_returning_port(
      server, {address, endpoint.token, tls, viewer_site(options)}, options.listen.port, options.traces);
  const net::Url own{tls.has_value(), {endpoint.host, endpoint.port}};
  // As a fragment, the token reaches no server and no log.
  endpoint.url = options.public_url.value_or(own).text() + "#token=" + net::percent_encode(endpoint.token);
  return endpoint;
}

}  // namespace rankscope::app
