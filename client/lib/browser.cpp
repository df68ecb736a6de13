#include "client/lib/browser.h"

#include "client/lib/child.h"
#include "client/lib/markup.h"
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

std::string redirect_page(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    fail(ErrorCode::corrupt, "the viewer's address is no web address; check the connection file");
  }
  return fmt::format(R"(<!doctype html><meta charset="utf-8"><title>rankscope</title>
<meta http-equiv="refresh" content="0;url={0}"><a href="{0}">Open the viewer</a>
)",
                     escape_markup(url));
}

bool open_in_browser(const std::filesystem::path& file) {
  Words command = browser_command();
  std::erase(command, "%s");
  if (command.empty()) return false;
  command.push_back(file);
  return start_detached(command);
}

}  // namespace rankscope::client
