// Runs the built programs. RANKSCOPE_BIN names their folder (default: build/bin).
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** Defined by build.js. */
declare const REPOSITORY: string;

export const BIN = resolve(process.env.RANKSCOPE_BIN ?? join(REPOSITORY, 'build/bin'));
const MPIRUN = '-q --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader';

let scratch: string | undefined;

/** A new folder, which is removed when this process ends. */
export function scratchFolder(): string {
  if (scratch === undefined) {
    const folder = (scratch = mkdtempSync(join(tmpdir(), 'rankscope-viewer-')));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  }
  return mkdtempSync(join(scratch, 'x'));
}

/** npm runs scripts in the package's folder, but users name files from their own. */
export const userPath = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);

/** Returns what it printed. */
export async function run(program: string, ...words: string[]): Promise<string> {
  const env = { ...process.env, RANKSCOPE_CACHE_DIR: scratchFolder() };
  return (await promisify(execFile)(join(BIN, program), words, { env, maxBuffer: 1 << 28 })).stdout;
}

/** Writes a synthetic trace, and returns its path. */
export async function synthesise(name: string, options: string): Promise<string> {
  return (await run('rankscope-synth', join(scratchFolder(), name), ...options.split(' '))).trim();
}

const hasEnded = ({ exitCode, signalCode }: ChildProcess): boolean => (exitCode ?? signalCode) !== null;

export interface ServerOptions {
  readonly ranks?: number;
  readonly token?: string;
  /** By default, a scratch folder. */
  readonly cacheDir?: string | undefined;
  /** By default any, since the usual choice would leave a process behind that keeps the port. */
  readonly port?: number;
  /** Makes the usual choice of a port, with its keeper's door in this folder. */
  readonly runtimeFolder?: string;
  readonly words?: readonly string[];
}

/** A `rankscope-server` under mpirun. It ends with this process at the latest. */
export class Server {
  readonly port: number;
  readonly token: string;
  readonly url: string;

  private constructor(
    private readonly launcher: ChildProcess,
    private readonly file: string,
  ) {
    const contact = JSON.parse(readFileSync(file, 'utf8')) as Pick<Server, 'port' | 'token' | 'url'>;
    [this.port, this.token, this.url] = [contact.port, contact.token, contact.url];
  }

  static async start(trace: string, options: ServerOptions = {}): Promise<Server> {
    const { ranks = 2, token, cacheDir = scratchFolder(), port = 0, runtimeFolder, words = [] } = options;
    const file = join(scratchFolder(), 'server.json');
    const command = [
      join(BIN, 'rankscope-server'),
      trace,
      '--connection-file',
      file,
      '--cache-dir',
      cacheDir,
      ...(runtimeFolder === undefined ? ['--listen', `${port}`] : []),
    ];
    const launcher = spawn(
      'mpirun',
      [...MPIRUN.split(' '), '-n', `${ranks}`, ...command, '--exit-with-stdin', ...words],
      {
        env: { ...process.env, RANKSCOPE_TOKEN: token, XDG_RUNTIME_DIR: runtimeFolder ?? scratchFolder() },
        stdio: ['pipe', 'ignore', 'pipe'],
      },
    );
    let log = '';
    launcher.stderr.on('data', (text: Buffer) => (log += text.toString()));
    while (!existsSync(file)) {
      if (hasEnded(launcher)) throw new Error(`The server did not start: ${log}`);
      await sleep(10);
    }
    return new Server(launcher, file);
  }

  /** What a command prints about this server's trace. */
  print(command: string, ...options: string[]): Promise<string> {
    return run('rankscope', command, `@${this.file}`, ...options);
  }

  /** The command line's answer, as JSON. */
  async ask<T>(command: string, ...options: string[]): Promise<T> {
    return JSON.parse(await this.print(command, '--format=json', ...options)) as T;
  }

  async stop(): Promise<void> {
    if (hasEnded(this.launcher)) return;
    this.launcher.stdin?.end();
    await once(this.launcher, 'exit');
  }
}
