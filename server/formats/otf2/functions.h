#pragma once

#include "server/formats/input/id_map.h"
#include "server/formats/otf2/definitions.h"
#include "server/formats/otf2/problems.h"
#include "server/model/sink.h"

namespace rankscope::otf2 {

/// Gives a sink the regions and calling contexts that one location uses, when it first uses them.
class Functions {
 public:
  Functions(const Definitions& definitions, TraceSink& sink) : definitions_(definitions), sink_(sink) {}

  FunctionRef of_region(OTF2_RegionRef region, Problems& problems) {
    const FunctionRef* known = functions_.find(region);
    return known ? *known : add_region(region, problems);
  }

  /// The undefined context is the empty stack.
  ContextRef of_context(OTF2_CallingContextRef context, Problems& problems);
  ContextRef of_parent(OTF2_CallingContextRef context, Problems& problems);

 private:
  FunctionRef add_region(OTF2_RegionRef id, Problems& problems);

  const Definitions& definitions_;
  TraceSink& sink_;
  IdMap<FunctionRef> functions_;
  Definitions::Table<ContextRef> contexts_{{OTF2_UNDEFINED_CALLING_CONTEXT, ContextRef::idle}};
};

}  // namespace rankscope::otf2
