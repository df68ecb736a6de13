#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope::otf2 {

/// The facts of a process that only OTF2 needs.
inline constexpr std::string_view kStandInFacts = "null";

/// What an archive defines besides its locations. An id is a place in one of these lists.
/// `facts` are those of server/formats/facts, and may be empty.
struct Catalogue {
  struct Process {
    std::string host;
    std::string name;  ///< Empty: "MPI Rank N".
    std::string facts;
  };
  struct Region {
    std::string name;
    OTF2_Paradigm paradigm = OTF2_PARADIGM_USER;
    OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
    std::string source_file;
    std::uint32_t source_line = 0;
    std::string facts;
  };
  struct Communicator {
    std::string name;
    std::vector<std::uint64_t> ranks;  ///< Its processes, by their rank in it. Empty: COMM_SELF.
  };
  struct Counter {
    std::string name;
    std::string unit;
    bool accumulated = false;
    std::string facts;
  };
  struct Context {
    OTF2_RegionRef region = 0;
    OTF2_CallingContextRef parent = OTF2_UNDEFINED_CALLING_CONTEXT;  ///< An earlier one.
  };
  struct Attribute {
    std::string name;
    OTF2_Type type = OTF2_TYPE_INT64;
  };

  std::vector<Process> processes;  ///< By MPI rank.
  std::vector<Region> regions;
  std::vector<Communicator> communicators;
  std::vector<Counter> counters;
  std::vector<Context> contexts;
  std::vector<Attribute> attributes;
  std::vector<std::string> parameters;  ///< Their values are unsigned.
  std::string facts;
};

struct LocationInfo {
  std::uint32_t process = 0;
  std::string name = "Master thread";
  OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD;
  std::string facts;
  std::uint64_t events = 0;  ///< The writer counts them.
};

/// Writes all definitions but the clock, each before its first use. Locations are numbered by their place,
/// and every process must have one. Failures are left to `library_has_failed`.
void write_catalogue(OTF2_GlobalDefWriter* writer, const Catalogue& catalogue,
                     std::span<const LocationInfo> locations);

}  // namespace rankscope::otf2
