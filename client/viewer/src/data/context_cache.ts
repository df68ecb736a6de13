import type { Connection } from '../net/connection';
import { LIMITS } from '../net/limits';
import { Branches, type Context, type Func } from './context';

/** A tree up to this size is fetched whole, which saves frames a round trip. */
const SMALL_TREE = 5000;
/** What V8 takes for them, roughly, without the text of names. */
const BYTES = { reference: 4, context: 40, func: 96 };

/** The contexts that have been needed lately. */
export class ContextCache {
  /** Whether the trace gives a colour to any function seen so far. */
  hasFileColors = false;
  readonly #known = new Map<number, Context>();
  readonly #functions = new Map<number, Func>();
  readonly #whole: Promise<Branches | undefined> | undefined;
  #bytes = 0;

  constructor(
    private readonly connection: Pick<Connection, 'bodies'>,
    count: number,
  ) {
    // If this fails, so does the request that then follows for the missing contexts, and that is reported.
    if (count <= SMALL_TREE)
      this.#whole = this.#fetch({ all: true }).then(
        ({ branches }) => branches,
        () => undefined,
      );
  }

  /** Whether `resolve` never needs to ask. */
  get isWhole(): boolean {
    return this.#whole !== undefined;
  }

  /** Undefined until a context of it has been needed. */
  function(id: number): Func | undefined {
    return this.#functions.get(id);
  }

  /** One context for each id; undefined for 0, the root. `bytes` is the memory that this has added. */
  async resolve(
    ids: readonly number[],
    signal?: AbortSignal,
  ): Promise<{ contexts: (Context | undefined)[]; bytes: number }> {
    const whole = await this.#whole;
    const contexts = ids.map((id) => this.#known.get(id));
    const missing = ids.filter((id, index) => id !== 0 && !contexts[index]);
    const references = ids.length * BYTES.reference;
    if (missing.length === 0) return { contexts, bytes: references };
    const found = whole ? { branches: whole, bytes: 0 } : await this.#fetch({ ids: missing }, signal);
    ids.forEach((id, index) => {
      const context = (contexts[index] ??= found.branches.find(id));
      if (context) this.#known.set(id, context);
    });
    const added = found.bytes + missing.length * BYTES.context;
    this.#bytes += added;
    return { contexts, bytes: added + references };
  }

  async #fetch(which: { all: true } | { ids: number[] }, signal?: AbortSignal) {
    const value = { ...which, allowProvisional: true };
    const bodies = await this.connection.bodies({ case: 'contexts', value }, { signal });
    const messages = bodies.flatMap((body) => (body.case === 'contexts' ? [body.value] : []));
    if (this.#bytes > LIMITS.cachedContextBytes) this.#forget();
    let bytes = 0;
    for (const func of messages.flatMap(({ functions }) => functions)) {
      if (this.#functions.has(func.id)) continue;
      this.#functions.set(func.id, func);
      this.hasFileColors ||= func.fileColor !== undefined;
      bytes += BYTES.func + func.name.length + func.sourceFile.length;
    }
    const branches = new Branches(messages, this.#functions);
    return { branches, bytes: bytes + branches.bytes };
  }

  #forget(): void {
    this.#known.clear();
    this.#functions.clear();
    this.#bytes = 0;
  }
}
