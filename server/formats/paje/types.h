#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/formats/input/name_table.h"
#include "server/model/sink.h"

namespace rankscope::paje {

/// Things that are referred to by alias, or failing that by name. They never move.
template <class Thing>
class NameSpace {
 public:
  /// From now on its identifier means the new thing. A name never displaces an alias.
  Thing& add(std::string_view alias, std::string_view name) {
    Thing& thing = things_.emplace_back();
    thing.name = name;
    thing.index = static_cast<std::uint32_t>(things_.size() - 1);
    if (!alias.empty()) meanings_[alias] = {&thing, Claim::alias};
    const Claim claim = alias.empty() ? Claim::only_name : Claim::name;
    if (Meaning& meaning = meanings_[name]; meaning.claim <= claim) meaning = {&thing, claim};
    return thing;
  }

  /// Null if unknown.
  Thing* find(std::string_view identifier) {
    const Meaning* meaning = meanings_.find(identifier);
    return meaning != nullptr ? meaning->thing : nullptr;
  }

  std::deque<Thing>& all() { return things_; }

 private:
  enum class Claim : std::uint8_t { name, only_name, alias };
  struct Meaning {
    Thing* thing = nullptr;
    Claim claim = Claim::name;
  };

  std::deque<Thing> things_;
  NameTable<Meaning> meanings_;
};

/// A value of a state, event or link type. The handles are made on first use.
struct Value {
  std::string name;
  std::uint32_t index = 0;
  std::optional<std::uint32_t> color;
  FunctionRef function = FunctionRef::none;
  TextRef label = TextRef::none;
};

/// A type of containers, states, events, variables or links.
struct Type {
  std::string name;
  std::uint32_t index = 0;
  std::optional<std::uint32_t> color;
  bool is_variable = false;
  std::unique_ptr<NameSpace<Value>> values;  ///< Null until it has one.

  /// A value that was never defined stands for itself, and holds only until the next call if it `is_passing`.
  Value& value(std::string_view identifier) {
    Value* known = values ? values->find(identifier) : nullptr;
    return known != nullptr ? *known : undefined_value(identifier);
  }
  bool is_passing(const Value* value) const { return value == &passing_value_; }
  Value& define_value(std::string_view alias, std::string_view value_name);

 private:
  Value& undefined_value(std::string_view identifier);

  Value passing_value_;
};

/// Reads "r g b" with parts from 0 to 1, or six hexadecimal digits, as 0xRRGGBB.
std::optional<std::uint32_t> parse_color(std::string_view text);

}  // namespace rankscope::paje
