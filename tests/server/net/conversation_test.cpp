#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <catch2/catch.hpp>

#include "common/framing.h"
#include "tests/server/net/fixture.h"

namespace rankscope::testing {
namespace {

auto every_transport() {
  return Catch::Generators::values<Transport>({{false, false}, {true, false}, {false, true}, {true, true}});
}

void check_closed_with(Peer& peer, pb::Failure::Code code, const std::string& words) {
  const pb::Reply reply = peer.receive().value();
  CHECK(reply.id() == 0);
  CHECK(reply.failure().code() == code);
  CHECK_THAT(reply.failure().message(), Catch::Contains(words));
  CHECK_FALSE(peer.receive());
}

}  // namespace

TEST_CASE("every transport carries a conversation") {
  const Transport transport = GENERATE(every_transport());
  CAPTURE(transport.websocket, transport.tls);
  RunningServer running({}, transport.tls);
  Peer peer(running.port, transport);
  const pb::Reply welcome = peer.ask(hello());
  REQUIRE(welcome.has_welcome());

  SECTION("pipelined requests of any size reach the session unchanged") {
    const std::array requests{echo(2), echo(3, 300), echo(4, 1 << 20), echo(5)};
    for (const auto& request : requests) peer.send(request);
    for (const auto& request : requests)
      CHECK((peer.receive()->file().data() == request.SerializeAsString()));
  }
  SECTION("a long answer arrives whole and in order") {
    peer.send(pieces(100));
    for (int number = 0; number < 100; ++number) REQUIRE((peer.receive()->file().data() == piece(number)));
  }
  SECTION("a second Hello fails and the connection lives") {
    CHECK(peer.ask(hello()).failure().code() == pb::Failure::BAD_REQUEST);
    CHECK(peer.ask(echo(2)).id() == 2);
  }
  SECTION("a malformed request ends it") {
    peer.write(peer.framed("\xff\xff\xff"));
    check_closed_with(peer, pb::Failure::BAD_REQUEST, "malformed");
  }
  SECTION("too large a request ends it") {
    peer.write(peer.framed(std::string(kMaxRequestBytes + 1, 'x')));
    check_closed_with(peer, pb::Failure::LIMIT, "16 MiB");
  }
}

TEST_CASE("nothing reaches the service without the token") {
  const Transport transport = GENERATE(every_transport());
  RunningServer running({}, transport.tls);
  Peer peer(running.port, transport);
  pb::Request first;
  pb::Failure::Code code = pb::Failure::DENIED;
  SECTION("a wrong token") { first = hello(GENERATE("", "open-sesam", "open-sesamE", "open-sesame!")); }
  SECTION("a query") { first = echo(1); }
  SECTION("a Stop") { first.mutable_stop(); }
  SECTION("a huge Hello") {
    first = hello(std::string(net::kMaxHelloBytes, 'x'));
    code = pb::Failure::LIMIT;
  }
  peer.write(peer.framed(first.SerializeAsString()) + peer.framed(hello().SerializeAsString()) +
             peer.framed(echo(2).SerializeAsString()));
  check_closed_with(peer, code, "");
  CHECK(running.service.requests == 0);
  CHECK(Peer(running.port, transport).ask(hello()).has_welcome());
}

TEST_CASE("a Hello settles the version, the features and compression") {
  RunningServer running;
  Peer peer(running.port);
  pb::Request request = hello();
  SECTION("a newer client") {
    request.mutable_hello()->set_protocol(7);
    const pb::Reply reply = peer.ask(request);
    CHECK((reply.id() == 1 && reply.last()));
    CHECK(reply.welcome().protocol() == 1);
    CHECK(reply.welcome().features(0) == "echo");
    CHECK(reply.welcome().compression());
  }
  SECTION("compression off, sent a byte at a time") {
    request.mutable_hello()->set_compression(false);
    for (const char byte : peer.framed(request.SerializeAsString())) peer.write({&byte, 1});
    const pb::Reply reply = peer.receive().value();
    CHECK((reply.has_welcome() && !reply.welcome().compression()));
  }
  SECTION("no version") {
    request.mutable_hello()->set_protocol(0);
    peer.send(request);
    check_closed_with(peer, pb::Failure::UNSUPPORTED, "version");
  }
}

TEST_CASE("both ends must agree on TLS") {
  RunningServer secure({}, true);
  Peer plain(secure.port);
  plain.send(hello());
  check_closed_with(plain, pb::Failure::DENIED, "uses TLS");
  CHECK(Peer(secure.port).http("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").starts_with("HTTP/1.1 400"));
  CHECK_THROWS_WITH(Peer(RunningServer().port, {.tls = true}), "no TLS");
}

TEST_CASE("a Stop is answered, and every client hears why the server ends") {
  RunningServer running;
  Peer stopper(running.port);
  Peer other(running.port, {.websocket = true});
  stopper.ask(hello());
  other.ask(hello());
  pb::Request stop;
  stop.set_id(9);
  stop.mutable_stop();
  const pb::Reply reply = stopper.ask(stop);
  CHECK((reply.id() == 9 && reply.last() && !reply.has_failure()));
  check_closed_with(other, pb::Failure::UNAVAILABLE, "stopped by a client");
  CHECK(running.has_stopped());
  CHECK(running.service.sessions == 0);
}

TEST_CASE("a server that is stopped before it runs does not run") {
  FakeService service;
  net::Server server(service);
  const auto port = server.listen({.address = net::resolve("localhost", 0)});
  server.stop({ErrorCode::corrupt, "no trace"});
  server.run();
  CHECK_THROWS_WITH(Peer(port), "cannot connect");
}

TEST_CASE("descriptors carry one conversation, whose writes end in newlines") {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  FakeService service;
  net::Server server(service);
  server.serve_descriptors(ends[0], ::dup(ends[0]));
  const auto running = std::async(std::launch::async, [&] { server.run(); });
  Peer peer = Peer::adopt(ends[1]);

  CHECK(peer.ask(hello("")).has_welcome());
  peer.send(echo(2));
  ::shutdown(peer.socket(), SHUT_WR);
  const std::string rest = peer.read_to_end();
  pb::Reply reply;
  CHECK(reply.ParseFromString(rest.substr(4)));
  CHECK(reply.id() == 2);
  CHECK(rest.ends_with('\n'));
  CHECK(running.wait_for(std::chrono::seconds(10)) == std::future_status::ready);
}

}  // namespace rankscope::testing
