#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/net/url.h"

namespace rankscope::net {

/// What it refers to must outlive the server.
struct WebFile {
  std::string_view path;  // As in "index.html".
  std::string_view content_type;
  std::string_view content;
};

struct WebRequest {
  std::string_view method;
  std::string_view target;
  std::string_view host;
  std::optional<std::string_view> origin;
  bool upgrade = false;
  /// The value of Accept-Encoding.
  std::string_view encodings;
  /// The address that the browser connected to.
  std::string_view local_ip;
  /// It came in the clear to a server that uses TLS.
  bool lacks_tls = false;
};

struct WebResponse {
  static constexpr unsigned kUpgrade = 101;

  unsigned status = 200;
  std::string_view content;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string_view location;
  bool gzipped = false;
  bool allows_local_frames = false;
};

/// All that HTTP reaches, and who may ask.
struct Site {
  /// A file NAME.gz is sent in place of NAME to those who accept gzip.
  std::vector<WebFile> files;
  /// The server's names, in lower case, besides those of loopback.
  std::vector<std::string> host_names;
  /// Where a proxy shows it.
  std::optional<Url> public_url;
  /// Pages on loopback, such as a notebook's, may show it in a frame.
  bool allows_local_frames = false;

  /// The result refers to the site, not to the request.
  WebResponse answer(const WebRequest& request) const;
};

/// The status line and the headers.
std::string response_head(const WebResponse& response, bool keep_alive);

}  // namespace rankscope::net
