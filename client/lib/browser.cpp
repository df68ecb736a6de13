#include "client/lib/browser.h"

#include "client/lib/child.h"
#include "common/system.h"

namespace rankscope::client {
namespace {

Words browser_command() {
  const std::string chosen = environment("BROWSER");
  if (!chosen.empty()) return split_words(chosen.substr(0, chosen.find(':')));
  // A browser on the far end of a login is not the one that the user wants.
  if (!environment("SSH_CONNECTION").empty()) return {};
#ifdef __APPLE__
  return {"open"};
#else
  if (environment("DISPLAY").empty() && environment("WAYLAND_DISPLAY").empty()) return {};
  return {"xdg-open"};
#endif
}

}  // namespace

bool open_in_browser(const std::string& url) {
  Words command = browser_command();
  std::erase(command, "%s");
  if (command.empty()) return false;
  command.push_back(url);
  return start_detached(command);
}

}  // namespace rankscope::client
