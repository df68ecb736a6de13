#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

/// Something that rankscope writes where the user can see it.
struct OutputKind {
  std::string_view name;  ///< As in "picture".
  bool is_folder = false;
  /// A reader would take it for a trace, so it must not join the folder of the one that it is made from.
  bool is_trace = false;
  /// Tells by content whether a path holds rankscope's own output of this kind. Null if even that is kept.
  bool (*is_own)(const std::filesystem::path&) = nullptr;
};

/// The place of an output. Every path that a command publishes or deletes goes through here, so that one rule
/// holds for all: nothing is replaced or removed unless it is empty or rankscope's own earlier output of that
/// kind, and never if it is read-only or a source. A symbolic link stays, and stands for what it leads to.
class Destination {
 public:
  /// Throws if the rule forbids the place. `sources` are the files and folders that the command reads.
  Destination(const std::filesystem::path& path, OutputKind kind,
              const std::vector<std::string>& sources = {});

  /// Absolute, and no link.
  const std::filesystem::path& path() const { return path_; }
  const OutputKind& kind() const { return kind_; }

  /// Renames a finished `draft`, from a StagingFolder beside this place, to it. The rule is checked again.
  void publish(const std::filesystem::path& draft) const;
  /// The same, but returns false if a folder with something in it is there: no rename replaces that.
  bool try_publish(const std::filesystem::path& draft) const;
  /// Removes what is there in one step, as others see it. The rule is checked again.
  void remove() const;

 private:
  void require_replaceable() const;
  [[noreturn]] void refuse(std::string_view reason) const;

  std::filesystem::path path_;
  OutputKind kind_;
};

/// Up to `count` bytes from the end of a file, for `OutputKind::is_own`. Empty if it cannot be read.
std::string last_bytes(const std::filesystem::path& file, std::size_t count);

}  // namespace rankscope
