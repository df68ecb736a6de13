#pragma once

#include <otf2/otf2.h>

namespace rankscope::otf2 {

/// Calls `visit` with the setters of all events that show nothing.
/// Their times still count, since open calls end at the last event.
void with_silent_event_setters(const auto& visit) {
  visit(OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback, OTF2_EvtReaderCallbacks_SetOmpForkCallback,
        OTF2_EvtReaderCallbacks_SetOmpJoinCallback, OTF2_EvtReaderCallbacks_SetOmpAcquireLockCallback,
        OTF2_EvtReaderCallbacks_SetOmpReleaseLockCallback, OTF2_EvtReaderCallbacks_SetOmpTaskCreateCallback,
        OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback, OTF2_EvtReaderCallbacks_SetOmpTaskCompleteCallback,
        OTF2_EvtReaderCallbacks_SetParameterStringCallback, OTF2_EvtReaderCallbacks_SetParameterIntCallback,
        OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback, OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback,
        OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback,
        OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback, OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback,
        OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback, OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback,
        OTF2_EvtReaderCallbacks_SetRmaTryLockCallback, OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback,
        OTF2_EvtReaderCallbacks_SetRmaSyncCallback, OTF2_EvtReaderCallbacks_SetRmaWaitChangeCallback,
        OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback,
        OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback,
        OTF2_EvtReaderCallbacks_SetRmaOpTestCallback, OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback,
        OTF2_EvtReaderCallbacks_SetThreadForkCallback, OTF2_EvtReaderCallbacks_SetThreadJoinCallback,
        OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback, OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback,
        OTF2_EvtReaderCallbacks_SetThreadAcquireLockCallback,
        OTF2_EvtReaderCallbacks_SetThreadReleaseLockCallback,
        OTF2_EvtReaderCallbacks_SetThreadTaskCreateCallback,
        OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback,
        OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback,
        OTF2_EvtReaderCallbacks_SetThreadCreateCallback, OTF2_EvtReaderCallbacks_SetThreadBeginCallback,
        OTF2_EvtReaderCallbacks_SetThreadWaitCallback, OTF2_EvtReaderCallbacks_SetThreadEndCallback,
        OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback, OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback,
        OTF2_EvtReaderCallbacks_SetIoDuplicateHandleCallback, OTF2_EvtReaderCallbacks_SetIoSeekCallback,
        OTF2_EvtReaderCallbacks_SetIoChangeStatusFlagsCallback,
        OTF2_EvtReaderCallbacks_SetIoDeleteFileCallback, OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationTestCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationIssuedCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationCancelledCallback,
        OTF2_EvtReaderCallbacks_SetIoAcquireLockCallback, OTF2_EvtReaderCallbacks_SetIoReleaseLockCallback,
        OTF2_EvtReaderCallbacks_SetIoTryLockCallback, OTF2_EvtReaderCallbacks_SetProgramBeginCallback,
        OTF2_EvtReaderCallbacks_SetProgramEndCallback, OTF2_EvtReaderCallbacks_SetCommCreateCallback,
        OTF2_EvtReaderCallbacks_SetCommDestroyCallback);
}

}  // namespace rankscope::otf2
