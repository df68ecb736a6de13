// A store whose checksums hold but whose contents are forged. An input is a byte that picks the questions,
// and a list of edits to a sound store.
#include <map>

#include "server/base/pack.h"
#include "server/store/checked_file.h"
#include "tests/fuzz/questions.h"
#include "tests/serving/sample_run.h"
#include "tests/support/scratch.h"

namespace rankscope::fuzz {
namespace {

struct [[gnu::packed]] Edit {
  std::uint8_t file;
  std::uint16_t offset;
  std::uint8_t last_byte;  ///< Of `value`.
  std::uint64_t value;
};

/// The files of a store without their checksums.
struct Payloads {
  std::uint64_t store_id = 0;
  std::map<std::string, std::string> files;  ///< By name.

  void apply(const Edit& edit) {
    std::string& bytes = std::next(files.begin(), edit.file % std::ssize(files))->second;
    if (bytes.empty()) return;
    const std::size_t offset = edit.offset % bytes.size();
    const std::size_t size = std::min(edit.last_byte % sizeof edit.value + 1, bytes.size() - offset);
    pack(std::uint64_t{edit.value}).copy(&bytes[offset], size);
  }
  void write_with_checksums(const std::filesystem::path& folder) const {
    for (const auto& [name, bytes] : files) {
      CheckedFileWriter file(folder / name, 0, store_id);
      file.append(bytes);
      file.finish();
    }
  }
};

const Payloads& sound_store() {
  static const Payloads store = [] {
    const testing::ScratchFolder folder;
    testing::import_sample_run(folder.path());
    Payloads payloads;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      const CheckedFile file(entry.path());
      payloads.store_id = file.store_id();
      payloads.files[entry.path().filename()] = file.read(0, file.size());
    }
    return payloads;
  }();
  return store;
}

void query_forged_store(std::string_view input) {
  if (input.empty()) return;
  Payloads store = sound_store();
  for (auto edits = input.substr(1); edits.size() >= sizeof(Edit); edits.remove_prefix(sizeof(Edit)))
    store.apply(unpack<Edit>(edits));
  const testing::ScratchFolder folder;
  store.write_with_checksums(folder.path());
  testing::LocalServer server({folder.path()});
  ask_share(server, static_cast<unsigned char>(input[0]));
}

/// Extreme values, at aligned places all over each file.
Seeds edit_seeds() {
  constexpr std::size_t kPlaces = 3 * kQuestionShares;
  constexpr std::uint64_t kValues[] = {std::uint64_t{1} << 63, UINT64_MAX / 2, 1000};
  // These export a message in a function, a track of a process, and an event of a process that the store
  // lacks.
  Seeds seeds{'\x19' + pack(Edit{4, 13, 0, 0x80005d0000000000}),
              '\x10' + pack(Edit{0, 0xff70, 0xff, 0x80e0ffffff0701ff}),
              '\x97' + pack(Edit{0, 0x0101, 0xff, 0x8607f3fe08ffff01})};
  for (std::uint8_t file = 0; const auto& [name, bytes] : sound_store().files) {
    for (std::size_t place = 0; place < kPlaces; ++place) {
      const auto offset = static_cast<std::uint16_t>(bytes.size() * place / kPlaces / 8 * 8);
      seeds.push_back(static_cast<char>(place) +
                      pack(Edit{file, offset, 7, kValues[place % std::size(kValues)]}));
    }
    ++file;
  }
  return seeds;
}

}  // namespace

Target store_target() { return {"store", edit_seeds, query_forged_store}; }

}  // namespace rankscope::fuzz
