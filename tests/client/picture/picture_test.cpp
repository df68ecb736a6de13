#include <catch2/catch.hpp>

#include "client/picture/axes.h"
#include "client/picture/depth.h"
#include "client/picture/lanes.h"
#include "client/picture/legend.h"

namespace rankscope::client {
namespace {

std::vector<std::string> tick_labels(Interval window, double most) {
  std::vector<std::string> labels;
  for (const Tick& tick : time_ticks(window, most)) labels.push_back(tick.label);
  return labels;
}

/// Context n has the parent `parents[n - 1]`, and a function of its own.
ContextTree tree_of(const std::vector<std::uint32_t>& parents, std::uint32_t waiting = 0) {
  pb::Contexts contexts;
  for (const std::uint32_t parent : parents) {
    contexts.add_ids(contexts.ids_size() + 1);
    contexts.add_parents(parent);
    contexts.add_function_ids(contexts.ids_size());
    const auto id = static_cast<std::uint32_t>(contexts.ids_size());
    contexts.add_functions()->set_id(id);
    const pb::Category above = parent == 0 ? pb::COMPUTE : contexts.categories(static_cast<int>(parent) - 1);
    contexts.add_categories(id == waiting ? pb::COMMUNICATION : above);
  }
  ContextTree tree;
  tree.add(contexts);
  return tree;
}

TEST_CASE("ticks are round, and exact far from the origin") {
  using Labels = std::vector<std::string>;
  CHECK(tick_labels({-700'000'000, 1'200'000'000}, 5) == Labels{"-0.5 s", "0.0 s", "0.5 s", "1.0 s"});
  CHECK(tick_labels({3'600'000'000'001, 3'600'000'000'003}, 9) ==
        Labels{"3600.000000001 s", "3600.000000002 s", "3600.000000003 s"});
  CHECK_FALSE(time_ticks({1 - kTimeLimit, kTimeLimit - 1}, 3).empty());
}

TEST_CASE("a pixel shows the cell that covers most of it, and no brief activity is lost") {
  const std::array<std::uint8_t, 8> shares{};
  const std::array<std::uint8_t, 8> contexts{9, 1, 2, 0, 0, 0, 0, 9};
  const Row row{.entries = 8, .plane_count = 2, .planes = {shares.data(), contexts.data()}};
  pb::FrameHeader header;
  header.set_from_ns(Time{1} << 60);
  header.set_cell_ns(8);
  const Lane lane = resample(row, header, {header.from_ns() + 10, header.from_ns() + 54}, 4);
  CHECK(lane[0].context == 1);
  CHECK(lane[1].context == 2);  // It fills 3 of this pixel's 11 ns.
  CHECK(lane[2].context == 0);
  CHECK(lane[3].context == 0);
}

TEST_CASE("a flame chart has a lane for each depth") {
  const std::vector<Lane> lanes = unfold_lane({{3}, {0}, {1}}, tree_of({0, 1, 2}));
  REQUIRE(lanes.size() == 3);
  CHECK((lanes[0][0].context == 1 && lanes[1][0].context == 2 && lanes[2][0].context == 3));
  CHECK((lanes[0][1].context == 0 && lanes[0][2].context == 1 && lanes[1][2].context == 0));
}

TEST_CASE("the default depth shows the phases of a deep trace, and all of a flat one") {
  std::vector<std::uint32_t> parents{0, 1, 2, 2, 2, 2};  // Four phases at depth 2.
  Areas areas{{3, 1}, {4, 1}, {5, 1}, {6, 1}};
  CHECK(most_telling_cut(tree_of(parents), areas).depth == 2);
  areas.clear();
  for (std::uint32_t leaf = 0; leaf < 400; ++leaf) {
    parents.push_back(3 + leaf % 4);
    areas[parents.size()] = 1;
  }
  CHECK(most_telling_cut(tree_of(parents), areas).depth == 2);
}

TEST_CASE("the default shows a waiting call, neither its caller nor its insides") {
  const ContextTree tree = tree_of({0, 1, 2, 3}, 3);
  for (const std::uint32_t depth : {0, 3}) {
    CHECK(Cut{depth, true}.apply(tree, 4) == 3);
    CHECK(Cut{depth, false}.apply(tree, 4) == depth + 1);
  }
}

TEST_CASE("a colour changes only if it looks like one that is taken") {
  const std::vector<Color> taken{0x1090a0};
  CHECK(set_apart(0xc03030, taken) == 0xc03030);
  CHECK(set_apart(0x1292a2, taken) != 0x1292a2);
}

TEST_CASE("names and legends keep to their room") {
  const std::string name =
      "void at::native::vectorized_elementwise_kernel<4, Functor<float>>(int, Array<char*, 3>)";
  for (int width = 0; width < 800; width += 37) CHECK(text_width(fit_text(name, {}, width), {}) <= width);
  CHECK(Legend(std::vector<LegendEntry>(500, {kInk, name, "1 %"}), 600, 3).height() == 3 * kLegendLineHeight);
}

TEST_CASE("any text can be drawn, and none becomes markup") {
  Canvas canvas({.format = PictureFormat::svg}, 100);
  canvas.text({10, 10}, "<script>\x1b\xff\xef\xbf\xbf\xef\xb7\x90\xf0\x9f\xbf\xbe", {});
  CHECK_THAT(canvas.finish(), Catch::Contains("</svg>") && !Catch::Contains("<script"));
}

}  // namespace
}  // namespace rankscope::client
