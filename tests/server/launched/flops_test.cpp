#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "server/launched/attribute_values.h"
#include "server/launched/operator_flops.h"

namespace rankscope::testing {
namespace {

std::uint64_t flops_of_call(std::string_view name, std::string_view shapes, std::string_view values = "[]",
                            std::string_view types = R"(["float", "float"])") {
  const KnownOperator* known = operator_named(name);
  REQUIRE(known != nullptr);
  return static_cast<std::uint64_t>(
      flops_of(*known, fmt::format(R"({{"Concrete Inputs": {}, "Input type": {}, "Input Dims" : {}}})",
                                   values, types, shapes)));
}

TEST_CASE("a matrix product has two operations for each multiplication") {
  CHECK(flops_of_call("aten::mm", "[[2, 3], [3, 5]]") == 60);
  CHECK(flops_of_call("aten::addmm", "[[5], [2, 3], [3, 5], [], []]") == 60);
  CHECK(flops_of_call("aten::bmm", "[[7, 2, 3], [7, 3, 5]]") == 420);
  CHECK(flops_of_call("aten::linear", "[[7, 2, 3], [5, 3], [5]]") == 420);
  CHECK(flops_of_call("aten::mm", "[[2, 3], [3, 5]]", "[]", R"(["c10::complex<float>"])") == 240);
  CHECK(operator_named("aten::add") == nullptr);
}

TEST_CASE("a convolution uses every weight at each place of its output") {
  // The first layer of ResNet-50 gives 64 channels of 112 by 112.
  constexpr std::uint64_t kFlops = std::uint64_t{2} * 32 * 64 * 112 * 112 * 3 * 7 * 7;
  constexpr std::string_view kShapes = "[[32, 3, 224, 224], [64, 3, 7, 7]]";
  CHECK(flops_of_call("aten::convolution", kShapes,
                      R"(["", "", "", "[2, 2]", "[3, 3]", "[1, 1]", "False"])") == kFlops);
  CHECK(flops_of_call("aten::cudnn_convolution", kShapes, R"(["", "", "[3]", "[2]", "[1]"])") == kFlops);
  CHECK(flops_of_call("aten::convolution", "[[32, 64, 112, 112], [64, 3, 7, 7]]",
                      R"(["", "", "", "[2, 2]", "[3, 3]", "[1, 1]", "True"])") == kFlops);
  const auto gradients = [](std::string_view mask) {
    return flops_of_call(
        "aten::convolution_backward", "[[32, 64, 112, 112], [32, 3, 224, 224], [64, 3, 7, 7]]",
        fmt::format(R"(["", "", "", "[0]", "[2]", "[3]", "[1]", "False", "[0]", "1", "{}"])", mask));
  };
  CHECK(gradients("[True, True, False]") == 2 * kFlops);
  CHECK(gradients("[False, True, True]") == kFlops);
}

TEST_CASE("operations are unknown unless shapes and types are recorded and fit") {
  for (const char* shapes : {"[]", "7", "[[2, 3]]", "[[2, 3], [4, 5]]", "[[2, 3], [3, -5]]",
                             "[[2, 3], [3, \"5\"]]", "[[1e200, 1e200], [1e200, 1e200]]", "[[2, 3], [3, 5"}) {
    CAPTURE(shapes);
    CHECK(flops_of_call("aten::mm", shapes) == 0);
  }
  CHECK(flops_of_call("aten::mm", "[[2, 3], [3, 5]]", "[]", "[]") == 0);
  CHECK(flops_of_call("aten::convolution", "[[1, 3, 8, 8], [4, 3, 3, 3]]") == 0);
  CHECK(flops_of_call("aten::cudnn_convolution", "[[1, 3, 8, 8], [4, 3, 3, 3]]",
                      R"(["", "", "[0]", "[0]", "[1]"])") == 0);
}

TEST_CASE("an attribute's value does not depend on how the file is laid out") {
  const std::string json = R"({"in": {"a": 1}, "a" : [ [1,
      2.50], {"b": null}, true, "x y" ], "text": "\u00e9 \"", "n": -3, "none": null, "k\u0065y": false})";
  CHECK(attribute_value(json, "a") == R"([[1,2.50],{"b":null},true,"x y"])");
  CHECK(attribute_value(json, "text") == "é \"");
  CHECK(attribute_value(json, "n") == "-3");
  CHECK(attribute_value(json, "key") == "false");
  CHECK(!attribute_value(json, "none"));
  CHECK(!attribute_value(json, "b"));
  CHECK(!attribute_value(R"({"a": [1, )", "a"));
}

}  // namespace
}  // namespace rankscope::testing
