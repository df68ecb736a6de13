// For the Python package, whose pictures are then saved by the same rule as those of `render`.

#include <iostream>
#include <sstream>

#include "client/cli/command.h"
#include "client/output/picture_file.h"

namespace rankscope::client {
namespace {

class SavePictureCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "FILE", "where the picture on standard input goes", path_).required = true;
  }

  void run(Invocation& /*invocation*/) override {
    std::ostringstream picture;
    picture << std::cin.rdbuf();
    write_picture(path_, picture.str(), {});
  }

 private:
  std::string path_;
};

}  // namespace

CommandSpec save_picture_command() {
  return {"save-picture",
          "",
          "rankscope save-picture -o copy.png < timeline.png",
          make_command<SavePictureCommand>,
          CommandSpec::Kind::session,
          ""};
}

}  // namespace rankscope::client
