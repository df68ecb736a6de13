// Usage: node build.js viewer [OUTPUT]   bundles the viewer; OUTPUT is out/viewer by default
//        node build.js node              bundles the tools and the tests into out/node
//        node build.js protocol          only generates the TypeScript of the protocol and the shared headers
// RANKSCOPE_ROOT names the repository when this folder is a copy.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import process from 'node:process';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { colorsModule, tablesModule } from './generate.js';

const root = process.env.RANKSCOPE_ROOT ?? '../..';

/** @param {string} folder */
function makeEmpty(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
}

function generateProtocol() {
  const files = readdirSync(`${root}/proto`).filter((name) => name.endsWith('.proto'));
  makeEmpty('out/proto');
  execFileSync(
    process.env.PROTOC ?? 'protoc',
    [
      `--plugin=${resolve('node_modules/.bin/protoc-gen-es')}`,
      `--proto_path=${root}`,
      '--es_out=out',
      '--es_opt=target=ts',
      ...files.map((name) => `proto/${name}`),
    ],
    { stdio: 'inherit' },
  );
}

function generateFromHeaders() {
  makeEmpty('out/generated');
  writeFileSync('out/generated/tables.ts', tablesModule(readFileSync(`${root}/common/tables.h`, 'utf8')));
  writeFileSync(
    'out/generated/colors.ts',
    colorsModule(readFileSync(`${root}/client/picture/shared_colors.h`, 'utf8')),
  );
}

/** @param {string} outdir */
async function bundleViewer(outdir) {
  makeEmpty(outdir);
  cpSync('static', outdir, { recursive: true });
  await build({
    entryPoints: { viewer: 'src/main.tsx', worker: 'src/worker.ts' },
    outdir,
    bundle: true,
    minify: true,
    format: 'iife',
    target: 'es2022',
    logLevel: 'warning',
  });
  for (const name of readdirSync(outdir).filter((file) => file.endsWith('.js'))) {
    writeFileSync(`${outdir}/${name}.gz`, gzipSync(readFileSync(`${outdir}/${name}`), { level: 9 }));
  }
}

async function bundleForNode() {
  const tests = readdirSync(`${root}/tests/viewer`).filter((name) => name.endsWith('.test.ts'));
  makeEmpty('out/node');
  await build({
    entryPoints: [
      ...['bench', 'screenshot'].map((name) => ({ in: `tools/${name}.ts`, out: name })),
      ...tests.map((name) => ({ in: `${root}/tests/viewer/${name}`, out: `test/${name.slice(0, -3)}` })),
    ],
    outdir: 'out/node',
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['playwright-core', 'playwright-for-firefox'],
    tsconfig: 'tsconfig.json',
    define: { REPOSITORY: JSON.stringify(resolve(root)) },
    logLevel: 'warning',
  });
}

const [goal, output] = process.argv.slice(2);
generateProtocol();
generateFromHeaders();
if (goal === 'viewer') await bundleViewer(output ?? 'out/viewer');
if (goal === 'node') await bundleForNode();
