#include "server/net/site.h"

#include <fmt/core.h>

#include <algorithm>

namespace rankscope::net {
namespace {

constexpr std::string_view kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; worker-src 'self'; "
    "connect-src 'self'; font-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'";
constexpr std::string_view kLocalAncestors = " http://localhost:* http://127.0.0.1:*";
constexpr std::string_view kSafetyHeaders =
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cache-Control: no-cache\r\n";

/// Any port passes, since a tunnel's near end has its own.
bool is_local(const Authority& authority) {
  return authority.host == "localhost" || authority.host == "127.0.0.1" || authority.host == "::1";
}

/// A foreign name that resolves to this machine must not make its pages our origin.
bool admits_host(const Site& site, const Authority& host, std::string_view local_ip) {
  return is_local(host) || host.host == local_ip || std::ranges::count(site.host_names, host.host) > 0 ||
         (site.public_url && site.public_url->authority.host == host.host);
}

bool admits_origin(const Site& site, std::string_view text, const Authority& host) {
  const auto origin = Url::parse(text);
  if (!origin) return false;
  if (is_local(origin->authority)) return true;
  if (site.public_url && site.public_url->authority == origin->authority) {
    return site.public_url->secure == origin->secure;
  }
  return origin->authority == host;
}

/// Browsers send a plain list. Whoever weighs gzip, as in "gzip;q=0", gets the file as it is.
bool accepts_gzip(std::string_view encodings) {
  return encodings.find("gzip,") != std::string_view::npos || encodings.ends_with("gzip");
}

/// `path` is relative to the page.
WebResponse answer_path(const Site& site, std::string_view path, const WebRequest& request) {
  if (path == "ws") {
    return request.upgrade ? WebResponse{WebResponse::kUpgrade}
                           : WebResponse{400, "This address is a WebSocket.\n"};
  }
  const auto file = std::ranges::find(site.files, path.empty() ? "index.html" : path, &WebFile::path);
  if (file == site.files.end()) return {404, "There is no such page.\n"};
  const auto packed = std::ranges::find(site.files, std::string(file->path) + ".gz", &WebFile::path);
  const bool gzipped = packed != site.files.end() && accepts_gzip(request.encodings);
  return {.content = (gzipped ? packed : file)->content,
          .content_type = file->content_type,
          .gzipped = gzipped,
          .allows_local_frames = site.allows_local_frames};
}

std::string_view reason_phrase(unsigned status) {
  switch (status) {
    case 200:
      return "OK";
    case 302:
      return "Found";
    case 403:
      return "Forbidden";
    case 404:
      return "Not Found";
    case 405:
      return "Method Not Allowed";
    case 431:
      return "Request Header Fields Too Large";
    default:
      return "Bad Request";
  }
}

}  // namespace

WebResponse Site::answer(const WebRequest& request) const {
  if (request.lacks_tls) return {400, "This server uses TLS; open it with https://.\n"};
  const auto host = Authority::parse(request.host);
  if (!host || !admits_host(*this, *host, request.local_ip)) {
    return {403, "This is not the server's name. Behind a proxy, start it with --public-url.\n"};
  }
  if (request.origin && !admits_origin(*this, *request.origin, *host)) {
    return {403,
            "Pages of other sites may not use this server. Behind a proxy, start it with --public-url.\n"};
  }
  if (request.method != "GET" && request.method != "HEAD") return {405, "Only GET and HEAD are served.\n"};

  const std::string_view path = request.target.substr(0, request.target.find('?'));
  if (!path.starts_with('/')) return {400, "The path must begin with a slash.\n"};
  const std::string_view prefix = public_url ? std::string_view(public_url->path) : "/";
  if (path.starts_with(prefix)) return answer_path(*this, path.substr(prefix.size()), request);
  // Without its last slash, the page's relative addresses would miss the prefix.
  if (path == prefix.substr(0, prefix.size() - 1)) return {.status = 302, .location = prefix};
  return answer_path(*this, path.substr(1), request);  // The proxy has stripped it.
}

std::string response_head(const WebResponse& response, bool keep_alive) {
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}",
                  response.status, reason_phrase(response.status), response.content_type,
                  response.content.size(), keep_alive ? "keep-alive" : "close", kSafetyHeaders);
  head += fmt::format("Content-Security-Policy: {}{}\r\n", kPolicy,
                      response.allows_local_frames ? kLocalAncestors : "");
  if (!response.location.empty()) head += fmt::format("Location: {}\r\n", response.location);
  if (response.gzipped) head += "Content-Encoding: gzip\r\nVary: Accept-Encoding\r\n";
  if (response.status == 405) head += "Allow: GET, HEAD\r\n";
  return head + "\r\n";
}

}  // namespace rankscope::net
