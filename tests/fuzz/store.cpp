// A store whose checksums hold but whose contents are forged. An input is a list of edits to a sound one.
#include "server/model/pack.h"
#include "tests/fuzz/targets.h"
#include "tests/serving/forged_store.h"

namespace rankscope::fuzz {
namespace {

struct [[gnu::packed]] Edit {
  std::uint8_t file;
  std::uint16_t offset;
  std::uint8_t size;
  std::uint64_t value;
};

const testing::StorePayloads& sound_store() {
  static const auto store = testing::StorePayloads::of_sample_run();
  return store;
}

void query_forged_store(std::string_view input) {
  testing::StorePayloads store = sound_store();
  for (; input.size() >= sizeof(Edit); input.remove_prefix(sizeof(Edit))) {
    const auto edit = unpack<Edit>(input);
    std::string& bytes = std::next(store.files.begin(), edit.file % std::ssize(store.files))->second;
    if (bytes.empty()) continue;
    const std::size_t offset = edit.offset % bytes.size();
    pack(std::uint64_t{edit.value})
        .copy(&bytes[offset], std::min<std::size_t>(edit.size, bytes.size() - offset));
  }
  testing::ask_everything(store);
}

Seeds edit_seeds() {
  Seeds seeds{""};
  std::uint8_t file = 0;
  for (const auto& [name, bytes] : sound_store().files) {
    for (const std::uint64_t value : {std::uint64_t{1} << 63, UINT64_MAX / 2, std::uint64_t{1000}})
      seeds.push_back(pack(Edit{file, static_cast<std::uint16_t>(bytes.size() / 16 * 8), 8, value}));
    ++file;
  }
  return seeds;
}

}  // namespace

Target store_target() { return {"store", edit_seeds, query_forged_store}; }

}  // namespace rankscope::fuzz
