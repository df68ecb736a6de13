#include "server/store/checked_file.h"

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "tests/support/scratch.h"

namespace rankscope {

TEST_CASE("what several threads append to one file is read back, aligned and with sound checksums") {
  const testing::ScratchFolder folder;
  const std::string path = std::string(folder.path()) + "/data-0";
  std::mt19937 random(1);
  std::string source(3 << 20, '\0');
  for (std::size_t i = 0; i < source.size(); i += 61) source[i] = static_cast<char>(random());
  struct Piece {
    std::string_view bytes;
    std::size_t alignment;
    Extent extent;
  };
  std::vector<std::vector<Piece>> by_thread(4);
  for (std::vector<Piece>& pieces : by_thread) {
    // From nothing to several of the writer's buffers.
    for (int i = 0; i < 100; ++i) {
      const std::size_t size = random() % source.size() >> random() % 22;
      pieces.push_back(
          {std::string_view(source).substr(random() % 999, size), std::size_t{1} << random() % 4});
    }
  }

  CheckedFileWriter writer(path, 0, 7);
  {
    std::vector<std::jthread> threads;
    threads.reserve(by_thread.size());
    for (std::vector<Piece>& pieces : by_thread) {
      threads.emplace_back([&] {
        for (Piece& piece : pieces) piece.extent = writer.append(piece.bytes, piece.alignment);
      });
    }
  }
  writer.finish();

  const CheckedFile file(path);
  for (const std::vector<Piece>& pieces : by_thread) {
    CHECK(std::ranges::all_of(pieces, [&](const Piece& piece) {
      return piece.extent.offset % piece.alignment == 0 &&
             file.read(piece.extent.offset, piece.extent.size) == piece.bytes;
    }));
  }
}

}  // namespace rankscope
