#include "client/keeper/keeper.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <vector>

#include "client/lib/child.h"

namespace rankscope::client {
namespace {

/// For a keeper that has only just been started, on a busy machine.
constexpr std::chrono::seconds kHandoverPatience{5};

/// A Unix socket after `bind` or `connect` to `door`; or an empty one.
Descriptor door_socket(const std::filesystem::path& door, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (door.native().size() >= sizeof address.sun_path) return {};
  door.native().copy(address.sun_path, sizeof address.sun_path);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM, 0));
  if (!made || attach(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return {};
  made.close_on_exec();
  return made;
}

/// A message of one byte that carries one descriptor.
class Parcel {
 public:
  Parcel() {
    message_.msg_iov = &content_;
    message_.msg_iovlen = 1;
    message_.msg_control = control_.data();
    message_.msg_controllen = control_.size();
  }
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  void send(const Descriptor& connection, int descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    sendmsg(connection.get(), &message_, 0);
  }

  /// Empty if the other side has closed, or says nothing.
  Descriptor receive(const Descriptor& connection) {
    if (!wait_for_any({{connection.get(), POLLIN, 0}}, Clock::now() + kHandoverPatience) ||
        recvmsg(connection.get(), &message_, 0) != 1)
      return {};
    const cmsghdr* header = CMSG_FIRSTHDR(&message_);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return {};
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return Descriptor(descriptor);
  }

 private:
  char byte_ = 0;
  iovec content_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr message_{};
};

/// A launcher may wait for the pipes that it gave the server, and a folder in use cannot be unmounted.
void let_go_of_the_server() {
  std::vector<int> inherited;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", ignored)) {
    const int number = std::stoi(entry.path().filename());
    // Our own are marked to be closed on exec.
    if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0) inherited.push_back(number);
  }
  for (const int number : inherited) close(number);
  std::filesystem::current_path("/", ignored);
}

}  // namespace

void leave_with_keeper(const Descriptor& port, const std::filesystem::path& door) {
  unlink(door.c_str());
  const Descriptor listener = door_socket(door, bind);
  if (!listener || listen(listener.get(), SOMAXCONN) != 0) return;
  try {
    start_detached({find_own_program("rankscope"), "keep-port"}, port.get(), listener.get());
  } catch (const Error&) {
    return;  // A server may be installed without the client.
  }
}

Descriptor take_from_keeper(const std::filesystem::path& door) {
  const Descriptor connection = door_socket(door, connect);
  unlink(door.c_str());
  if (!connection) return {};
  Descriptor port = Parcel().receive(connection);
  if (port) Parcel().receive(connection);  // The keeper hangs up once it has closed its own copy.
  return port;
}

void keep_port() {
  let_go_of_the_server();
  Descriptor taker;  // First, so that it is closed last.
  const Descriptor port(STDIN_FILENO);
  const Descriptor door(STDOUT_FILENO);
  for (const Descriptor* socket : {&port, &door}) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    if (getsockname(socket->get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
      fail(ErrorCode::bad_request, "keep-port is only for a server to start, when it ends");
    socket->make_nonblocking();
  }
  const auto deadline = Clock::now() + kKeepingTime;
  while (Clock::now() < deadline &&
         wait_for_any({{port.get(), POLLIN, 0}, {door.get(), POLLIN, 0}}, deadline)) {
    taker = Descriptor(accept(door.get(), nullptr, nullptr));
    if (taker) return Parcel().send(taker, port.get());
    const Descriptor visitor(accept(port.get(), nullptr, nullptr));
  }
}

}  // namespace rankscope::client
