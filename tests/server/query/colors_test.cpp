#include <catch2/catch.hpp>
#include <string>

#include "server/query/function_color.h"

namespace rankscope {
namespace {

struct Channels {
  unsigned red, green, blue;
};

Channels channels_of(const std::string& name, Category category) {
  const std::uint32_t color = function_color(name, category);
  return {color >> 16, color >> 8 & 255, color & 255};
}

TEST_CASE("whatever the name, computing is blue, the GPU green and communication red") {
  const std::string name = "function" + std::to_string(GENERATE(range(0, 500)));
  CAPTURE(name);
  const Channels compute = channels_of(name, Category::compute);
  const Channels gpu = channels_of(name, Category::gpu);
  const Channels communication = channels_of(name, Category::communication);
  CHECK((compute.blue >= compute.green && compute.blue > compute.red));
  CHECK((gpu.green > gpu.blue && gpu.green > gpu.red));
  CHECK((communication.red > communication.green && communication.red > communication.blue));
}

}  // namespace
}  // namespace rankscope
