#include <catch2/catch.hpp>

#include "tests/server/net/fixture.h"

namespace rankscope::testing {
namespace {

const net::Site& proxied_site() {
  static const net::Site site{{{"index.html", "text/html", "page"}, {"viewer.js", "text/javascript", "code"}},
                              {"node7"},
                              net::Url::parse("https://Hub.example:443/user/me")};
  return site;
}

net::WebResponse get(std::string_view target, std::string_view host = "localhost",
                     std::optional<std::string_view> origin = {}) {
  return proxied_site().answer({.method = "GET",
                                .target = target,
                                .host = host,
                                .origin = origin,
                                .upgrade = true,
                                .local_ip = "10.0.0.7"});
}

}  // namespace

TEST_CASE("files are served with or without the proxy's prefix") {
  for (const std::string prefix : {"/", "/user/me/"}) {
    CHECK(get(prefix).content == "page");
    CHECK(get(prefix + "viewer.js?v=2").content == "code");
    CHECK(get(prefix + "ws").status == net::WebResponse::kUpgrade);
  }
  CHECK(get("/user/me").location == "/user/me/");
  for (const char* target : {"/user/meviewer.js", "/../index.html", "//index.html", "/user/me/../ws"}) {
    CHECK(get(target).status == 404);
  }
}

TEST_CASE("only the server's own names are admitted as Host") {
  for (const char* host : {"localhost:9", "127.0.0.1", "[::1]:80", "NODE7:1", "10.0.0.7:1", "hub.example"}) {
    CHECK(get("/", host).status == 200);
  }
  for (const char* host : {"", "other.example", "localhost.other.example", "127.0.0.1.other.example:1",
                           "localhost:1@other.example", "localhost:", "10.0.0.8"}) {
    CHECK(get("/", host).status == 403);
  }
}

TEST_CASE("only local pages, the server's own and the proxy's are admitted as Origin") {
  for (const char* origin :
       {"http://localhost:1234", "https://[::1]", "http://node7:1", "https://hub.example"}) {
    CHECK(get("/ws", "node7:1", origin).status == net::WebResponse::kUpgrade);
  }
  for (const char* origin :
       {"", "null", "file://", "http://other.example", "http://node7:2", "http://hub.example",
        "https://hub.example:444", "http://localhost.other.example"}) {
    CHECK(get("/ws", "node7:1", origin).status == 403);
  }
}

TEST_CASE("an address is refused unless it is plainly a folder on a host") {
  CHECK(net::Url::parse("http://[::1]:81")->text() == "http://[::1]:81/");
  for (const char* text : {"hub/x", "ftp://hub", "http://", "http://me@hub", "http://hub:70000",
                           "http://hub/?x", "http://hub/#x", "http://hub/a\r\nb"}) {
    CHECK_FALSE(net::Url::parse(text));
  }
}

TEST_CASE("one connection serves many HTTP requests") {
  const bool tls = GENERATE(false, true);
  RunningServer running({}, tls);
  Peer peer(running.port, {.tls = tls});
  CHECK_THAT(peer.http("HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n"),
             Catch::Contains("Content-Length: 7\r\n"));
  CHECK_THAT(peer.http("GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"),
             Catch::StartsWith("HTTP/1.1 200") && Catch::Contains("Content-Type: text/html\r\n"));
  CHECK(peer.read_to_end() == "<p>page");
}

TEST_CASE("bad HTTP gets a status") {
  RunningServer running;
  const auto status = [&](const std::string& request) {
    return Peer(running.port).http(request).substr(9, 3);
  };
  const std::string start = "GET /ws HTTP/1.1\r\nHost: localhost\r\n";
  CHECK(status("NONSENSE\r\n\r\n") == "400");
  CHECK(status(start + "\r\n") == "400");
  CHECK(status(start + "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n") == "400");
  CHECK(status(start + "Host: other.example\r\n\r\n") == "403");
  CHECK(status(start + "Cookie: " + std::string(2 * net::kMaxHttpHeaderBytes, 'x') + "\r\n\r\n") == "431");
  CHECK(status("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\nxy") == "405");
}

}  // namespace rankscope::testing
