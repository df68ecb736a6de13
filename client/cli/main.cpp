#include <unistd.h>

#include <csignal>

#include "client/cli/program.h"
#include "client/lib/status_line.h"
#include "common/system.h"

int main(int argc, char** argv) {
  using namespace rankscope;
  fill_standard_streams();
  try {
    client::catch_interrupts();
    client::Output out(STDOUT_FILENO, "standard output");
    const int status = client::run_program({argv + 1, argv + argc}, out);
    out.flush();
    return status;
  } catch (const client::OutputClosed&) {
    return 0;
  } catch (const client::Interrupted& interrupted) {
    // Dying by the signal tells a shell to leave its loop too.
    client::status_line().clear();
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
    return 1;
  } catch (...) {
    const Error error = current_error();
    client::status_line().remark(fmt::format("rankscope: {}", error.what()));
    return error.code() == ErrorCode::bad_request ? 2 : 1;
  }
}
