// Fails if modules in src/ import each other in a circle. Imports of types count, which no bundler sees.
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import ts from 'typescript';

const OPTIONS = { moduleResolution: ts.ModuleResolutionKind.Bundler };

/** @param {string} file */
function importsOf(file) {
  return ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .flatMap(
      ({ fileName }) =>
        ts.resolveModuleName(fileName, file, OPTIONS, ts.sys).resolvedModule?.resolvedFileName ?? [],
    );
}

/** @type {Set<string>} */
const done = new Set();

/**
 * @param {string} file
 * @param {string[]} importers
 * @returns {string[][]}
 */
function cyclesFrom(file, importers) {
  if (importers.includes(file)) return [[...importers.slice(importers.indexOf(file)), file]];
  if (done.has(file)) return [];
  const cycles = importsOf(file).flatMap((imported) => cyclesFrom(imported, [...importers, file]));
  done.add(file);
  return cycles;
}

const cycles = ts.sys.readDirectory(resolve('src'), ['.ts', '.tsx']).flatMap((file) => cyclesFrom(file, []));
const lines = cycles.map((cycle) => cycle.map((file) => relative('src', file)).join(' → '));
if (lines.length > 0) throw new Error(`Modules import each other:\n${lines.join('\n')}`);
