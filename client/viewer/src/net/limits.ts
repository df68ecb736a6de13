// What a server can make the viewer allocate.

const MIB = 1 << 20;

export const LIMITS = {
  /** All the replies to one request, on the wire and again once decompressed. */
  answerBytes: 64 * MIB,
  answerReplies: 100_000,
  tableValues: 2_000_000,
  frameCells: 4 * MIB,
  cachedTileBytes: 64 * MIB,
  cachedContextBytes: 24 * MIB,
  cachedTracks: 50_000,
} as const;

/** Throws if `amount` is more than `limit`. */
export function checkLimit(amount: number, limit: number, what: string): void {
  if (amount > limit) {
    throw new Error(
      `The server sent more than the viewer's limit of ${limit} ${what}. Ask for less at once.`,
    );
  }
}
