#include <fstream>

#include "proto/rankscope.pb.h"
#include "server/base/pack.h"
#include "server/import/cache.h"
#include "server/store/record_table.h"
#include "tests/serving/damage_sweep.h"
#include "tests/serving/sample_run.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr std::size_t kFooterBytes = 24;

Lines answers_of(LocalServer& server) {
  Lines answers;
  for (const std::string& request : sample_requests()) answers.push_back(answer_text(server, request));
  return answers;
}

const Lines& true_answers() {
  static const Lines answers = [] {
    LocalServer server({kSampleName}, sample_run());
    return answers_of(server);
  }();
  return answers;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files(fs::directory_iterator{folder}, {});
  std::ranges::sort(files);
  return files;
}

void overwrite(const fs::path& file, const std::string& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

/// A byte in each page, the last before the footer, and one in each field of that.
std::vector<std::size_t> telling_offsets(std::size_t size) {
  std::vector<std::size_t> offsets{size - 1, size - 9, size - kFooterBytes};
  if (size > kFooterBytes) offsets.push_back(size - kFooterBytes - 1);
  for (std::size_t offset = 17; offset + kFooterBytes < size; offset += kCheckedPage)
    offsets.push_back(offset);
  return offsets;
}

bool is_index(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("data-") && (name.back() - '0') % 2 == 1;
}

fs::path index_in(const fs::path& store) {
  const auto files = files_in(store);
  return *std::ranges::find_if(files, is_index);
}

void flip_byte(const fs::path& file, std::size_t offset) {
  overwrite(file, flipped(contents_of(file), offset));
}

bool warns_of_index(LocalServer& server) {
  pb::Request request;
  request.mutable_info();
  const pb::Info info = server.ask(request).at(0).info();
  return std::ranges::count(info.warnings(), "damaged_index", &pb::Warning::kind) == 1;
}

/// Each answer must be right or a refusal that names `file`. Returns whether any was refused, or the index
/// was made again.
bool notices_damage(const fs::path& file) {
  bool noticed = false;
  const auto tolerate_refusal = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      CHECK_THAT(error.what(), Contains(file.string()));
      noticed = true;
    }
  };
  tolerate_refusal([&] {
    LocalServer server({file.parent_path()});
    for (std::size_t i = 0; const std::string& request : sample_requests()) {
      const std::string& expected = true_answers()[i++];
      tolerate_refusal([&] {
        const std::string answer = answer_text(server, request);
        CHECK(answer == expected);
      });
    }
    CHECK_FALSE((noticed && is_index(file)));
    noticed = noticed || warns_of_index(server);
  });
  return noticed;
}

/// The sample run behind a cache, counting how often it is imported.
struct CachedRun {
  Lines answers(int ranks = 1) {
    ServerSetup setup{.ranks = ranks, .options = {.cache_dir = root.path()}};
    setup.script = [&](std::size_t part, TraceSink& sink) {
      ++imports;
      sample_run().script(part, sink);
    };
    LocalServer server({kSampleName}, setup);
    return answers_of(server);
  }
  fs::path cache() const {
    const auto entries = files_in(root.path());
    REQUIRE(entries.size() == 1);
    return entries[0];
  }

  ScratchFolder root;
  int imports = 0;
};

TEST_CASE("a flipped byte in a store never reaches an answer") {
  const ScratchFolder store;
  import_sample_run(store.path());
  REQUIRE_FALSE(notices_damage(store.path() / "manifest"));
  for (const fs::path& file : files_in(store.path())) {
    const std::string sound = contents_of(file);
    std::size_t missed = 0;
    const auto offsets = telling_offsets(sound.size());
    for (const std::size_t offset : offsets) {
      CAPTURE(file, offset);
      overwrite(file, flipped(sound, offset));
      missed += notices_damage(file) ? 0 : 1;
    }
    CAPTURE(file);
    CHECK(2 * missed < offsets.size());  // Some pages are needed by no answer.
    overwrite(file, sound);
  }
}

TEST_CASE("a store's file that is cut, missing or from another store is noticed") {
  const ScratchFolder store;
  const ScratchFolder twin;
  import_sample_run(store.path());
  import_sample_run(twin.path());
  for (const fs::path& file : files_in(store.path())) {
    CAPTURE(file);
    const std::string sound = contents_of(file);
    for (const std::size_t size : {std::size_t{0}, sound.size() - 1}) {
      overwrite(file, sound.substr(0, size));
      CHECK(notices_damage(file));
    }
    if (file.filename() != "manifest") {
      overwrite(file, contents_of(twin.path() / file.filename()));
      CHECK(notices_damage(file));
      fs::remove(file);
      CHECK(notices_damage(file));
    }
    overwrite(file, sound);
  }
}

TEST_CASE("a store's damaged index is made again, and the store is left as it is") {
  const ScratchFolder store;
  const ScratchFolder caches;
  import_sample_run(store.path());
  flip_byte(index_in(store.path()), 0);
  const std::string damaged = contents_of(index_in(store.path()));
  ServerSetup setup{.ranks = GENERATE(1, 3), .options = {.cache_dir = caches.path()}};
  const auto check_answers = [&](bool with_warning) {
    LocalServer server({store.path()}, setup);
    CHECK(answers_of(server) == true_answers());
    CHECK(warns_of_index(server) == with_warning);
  };

  SECTION("in a cache, which is kept, and made again if it is damaged in turn") {
    check_answers(true);
    const auto listed = list_caches({store.path()}, caches.path());
    REQUIRE((listed.size() == 1 && !listed[0].stale));
    const auto made = fs::last_write_time(listed[0].path);
    check_answers(true);
    CHECK(fs::last_write_time(listed[0].path) == made);
    flip_byte(index_in(listed[0].path), 0);
    check_answers(true);
  }
  SECTION("in a copy, which needs neither the store nor a cache") {
    setup.options.output = caches.path() / "copy";
    check_answers(false);
    CHECK(std::ranges::none_of(files_in(setup.options.output), [](auto& file) { return is_symlink(file); }));
  }
  SECTION("unless there is no place for a cache") {
    setup.options.cache_dir = caches.write("file", "");
    LocalServer server({store.path()}, setup);
    CHECK_THROWS_WITH(answers_of(server), Contains(index_in(store.path())));
    CHECK(answer_text(server, sample_requests()[0]) == true_answers()[0]);
  }
  CHECK(contents_of(index_in(store.path())) == damaged);
}

TEST_CASE("a damaged cache is rebuilt, and the answers are right") {
  CachedRun run;
  REQUIRE(run.answers() == true_answers());
  REQUIRE(run.answers() == true_answers());
  REQUIRE(run.imports == 1);
  for (const fs::path& file : files_in(run.cache())) {
    if (file.filename() == "CACHEDIR.TAG") continue;  // No answer comes from it.
    CAPTURE(file);
    const int before = run.imports;
    std::string bytes = contents_of(file);
    // Pages after the first are met only by queries.
    for (std::size_t offset = bytes.size() / 2; offset < bytes.size() / 4 * 3 + 1; ++offset)
      bytes[offset] ^= 1;
    overwrite(file, bytes);
    CHECK(run.answers() == true_answers());
    CHECK(run.imports == before + 1);
    fs::remove(run.cache() / file.filename());
    CHECK(run.answers() == true_answers());
    CHECK(run.imports == before + 2);
  }
}

TEST_CASE("all ranks change over to a rebuilt cache") {
  CachedRun run;
  run.answers();
  const auto files = files_in(run.cache());
  const fs::path largest =
      std::ranges::max(files, {}, [](const fs::path& file) { return fs::file_size(file); });
  flip_byte(largest, 0);
  CHECK(run.answers(3) == true_answers());
  CHECK(run.imports == 2);
}

TEST_CASE("a record with an impossible time is refused, although its checksum holds") {
  const auto decoded = [](auto record) {
    RecordEncoder<decltype(record)> encoder;
    encoder.add(record);
    const std::string padded = std::string(encoder.bytes()) + std::string(kLongestVarint, '\0');
    return CheckedDecoder<decltype(record)>({padded.data(), encoder.bytes().size()},
                                            kFieldCount<decltype(record)>)
        .next(record);
  };
  CHECK(decoded(Message{.from = {1 - kTimeLimit}, .to = {kTimeLimit - 1}}));
  const auto refusal = Contains("contradicts itself");
  const Time time = GENERATE(INT64_MIN, kTimeLimit);
  CHECK_THROWS_WITH(decoded(Message{.to = {.call_end = time}}), refusal);
  CHECK_THROWS_WITH(decoded(Message{.posted = time}), refusal);
  CHECK_THROWS_WITH(decoded(Collective{.begin = time}), refusal);
  CHECK_THROWS_WITH(decoded(CollectiveMember{.end = time}), refusal);
  CHECK_THROWS_WITH(decoded(Marker{.time = time}), refusal);
  CHECK_THROWS_WITH(decoded(CounterSample{.time = time}), refusal);
}

TEST_CASE("a store from a newer version is refused by name and left as it is") {
  CachedRun run;
  run.answers();
  const fs::path manifest = run.cache() / "manifest";
  const std::string newer =
      "rankscope store\n" + pack(kStoreVersion + 1) + pack(~(kStoreVersion + 1)) + "news";
  overwrite(manifest, newer);
  const auto names_version = Contains("format version " + std::to_string(kStoreVersion + 1));
  CHECK_THAT(refusal_of({run.cache()}), names_version && Contains("upgrade"));
  CHECK_THROWS_WITH(run.answers(), names_version);
  CHECK_THROWS_WITH(import_sample_run(run.cache()), Contains("already exists"));
  CHECK(contents_of(run.cache() / "manifest") == newer);
}

}  // namespace
}  // namespace rankscope::testing
