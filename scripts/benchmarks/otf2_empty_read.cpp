// The peer of the OTF2 import: libotf2 reads every event of an archive, with callbacks that do nothing.
#include <otf2/otf2.h>

#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

template <class... Fields>
OTF2_CallbackCode ignore(Fields... /*fields*/) {
  return OTF2_CALLBACK_SUCCESS;
}

std::vector<OTF2_LocationRef> locations_of(OTF2_Reader* archive) {
  std::vector<OTF2_LocationRef> locations;
  OTF2_GlobalDefReader* reader = OTF2_Reader_GetGlobalDefReader(archive);
  OTF2_GlobalDefReaderCallbacks* callbacks = OTF2_GlobalDefReaderCallbacks_New();
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      callbacks, [](void* list, OTF2_LocationRef id, auto... /*rest*/) {
        static_cast<std::vector<OTF2_LocationRef>*>(list)->push_back(id);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_Reader_RegisterGlobalDefCallbacks(archive, reader, callbacks, &locations);
  std::uint64_t count = 0;
  OTF2_Reader_ReadAllGlobalDefinitions(archive, reader, &count);
  OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
  return locations;
}

}  // namespace

int main(int argc, char** argv) {
  OTF2_Reader* archive = argc == 2 ? OTF2_Reader_Open(argv[1]) : nullptr;
  if (archive == nullptr) return std::fputs("usage: otf2-empty-read ANCHOR\n", stderr), 2;
  OTF2_Reader_SetSerialCollectiveCallbacks(archive);
  const std::vector<OTF2_LocationRef> locations = locations_of(archive);
  for (const OTF2_LocationRef location : locations) OTF2_Reader_SelectLocation(archive, location);
  OTF2_Reader_OpenDefFiles(archive);
  OTF2_Reader_OpenEvtFiles(archive);
  OTF2_EvtReaderCallbacks* callbacks = OTF2_EvtReaderCallbacks_New();
  OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, ignore);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, ignore);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, ignore);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, ignore);
  std::uint64_t events = 0;
  for (const OTF2_LocationRef location : locations) {
    std::uint64_t count = 0;
    OTF2_DefReader* definitions = OTF2_Reader_GetDefReader(archive, location);
    OTF2_Reader_ReadAllLocalDefinitions(archive, definitions, &count);
    OTF2_Reader_CloseDefReader(archive, definitions);
    OTF2_EvtReader* reader = OTF2_Reader_GetEvtReader(archive, location);
    OTF2_Reader_RegisterEvtCallbacks(archive, reader, callbacks, nullptr);
    if (OTF2_Reader_ReadAllLocalEvents(archive, reader, &count) != OTF2_SUCCESS) return 1;
    OTF2_Reader_CloseEvtReader(archive, reader);
    events += count;
  }
  std::printf("%llu events\n", static_cast<unsigned long long>(events));
}
