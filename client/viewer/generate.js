// Turns the C++ headers that the viewer shares with the other programs into TypeScript.

/** @typedef {{ name: string, kind: string, flags: string[] }} Column */
/** @typedef {{ key: string, type: string, name: string, columns: Column[] }} Table */

/** @type {Partial<Record<string, string>>} */
const TYPES = {
  integer: 'number',
  time: 'bigint',
  duration: 'bigint',
  bytes: 'bigint',
  boolean: 'boolean',
  real: 'number',
  share: 'number',
  text: 'string',
};

/** @param {string} name */
const upperCamel = (name) => name.replace(/(?:^|_)(.)/g, (_, first) => String(first).toUpperCase());
/** @param {string} name */
const lowerCamel = (name) => upperCamel(name).replace(/^./, (first) => first.toLowerCase());

/**
 * The constants of a header, without the "k" of their names.
 * @param {string} code
 */
function constantsIn(code) {
  const found = code.replace(/\/\/.*/g, '').matchAll(/inline constexpr \S+ k(\w+) =([^;]*);/g);
  return [...found].map(([, name = '', value = '']) => ({ name, value: value.trim() }));
}

/**
 * @param {string} code
 * @param {string} prefix Of the names of row types.
 * @returns {Table[]}
 */
function tablesIn(code, prefix) {
  /** @type {Map<string, Column[]>} */
  const declared = new Map();
  const PARTS =
    /\{"(\w+)", (\w+)(?:, ([\w |]+))?\}|k(\w+)(?:\.columns\(\))?|TableSpec::\w+\((?:"\w+")?\)|\.with/g;
  return constantsIn(code).map(({ name, value }) => {
    const unread = /[^\s(){},].*/.exec(value.replace(PARTS, ''));
    if (unread)
      throw new Error(`The declaration of k${name} has a form that is not known here: ${unread[0]}`);
    const columns = [...value.matchAll(PARTS)].flatMap(([, column, kind = '', flags, other]) => {
      if (column !== undefined) return [{ name: column, kind, flags: flags?.split(' | ') ?? [] }];
      const taken = other === undefined ? [] : declared.get(other);
      if (!taken) throw new Error(`k${name} takes columns from a table that is not declared before it.`);
      return taken;
    });
    declared.set(name, columns);
    const type = prefix + name + (name === 'Record' ? '' : 'Row');
    return { key: lowerCamel(name), type, name: /rows\("(\w+)"\)/.exec(value)?.[1] ?? '', columns };
  });
}

/** @param {Table} table */
function rowTypeOf({ type, columns }) {
  const fields = columns.map(({ name, kind, flags }) => {
    const scalar = flags.includes('kWide') ? 'bigint' : (TYPES[kind] ?? 'never');
    const value = flags.includes('kListed') ? `readonly ${scalar}[]` : scalar;
    return `  readonly ${name}: ${value}${flags.includes('kNullable') ? ' | undefined' : ''};\n`;
  });
  return `export interface ${type} {\n${fields.join('')}}\n`;
}

/** @param {Table} table */
function specOf({ name, columns }) {
  const entries = columns.map(({ name: column, kind, flags }) => {
    const isWide = flags.includes('kWide') ? ', isWide: true' : '';
    return `  { name: '${column}', kind: Column_Kind.${kind.toUpperCase()}${isWide} },\n`;
  });
  return `{ name: '${name}', columns: [\n${entries.join('')}] }`;
}

/**
 * @param {string} namespace
 * @param {string} code
 */
function reportOf(namespace, code) {
  const tables = tablesIn(code, upperCamel(namespace));
  const type = `${upperCamel(namespace)}Report`;
  const fields = tables.map(
    (table) => `  readonly ${table.key}: ${table.key === 'record' ? table.type : `Table<${table.type}>`};\n`,
  );
  const specs = tables.map((table) => `${table.key}: ${specOf(table)}`);
  return [
    ...tables.map(rowTypeOf),
    `export interface ${type} {\n${fields.join('')}}\n`,
    `export const ${lowerCamel(namespace)}: ReportSpec<${type}> = { tables: { ${specs.join(', ')} } };\n`,
  ].join('');
}

/** @param {string} header The text of common/tables.h. */
export function tablesModule(header) {
  const NAMESPACES = /^namespace (\w+) \{$(.*?)^\} +\/\/ namespace/gms;
  return [
    `import { Column_Kind } from 'proto/table_pb';\n`,
    `import type { ReportSpec, Table, TableSpec } from 'viewer/src/net/table';\n`,
    ...tablesIn(header.replace(NAMESPACES, ''), '').map(
      (table) =>
        `${rowTypeOf(table)}export const ${table.key}: TableSpec<${table.type}> = ${specOf(table)};\n`,
    ),
    ...[...header.matchAll(NAMESPACES)].map(([, namespace = '', code = '']) => reportOf(namespace, code)),
  ].join('');
}

/** @param {string} header The text of client/picture/shared_colors.h. */
export function colorsModule(header) {
  const lines = constantsIn(header).map(({ name, value }) => {
    const literal = value.replace(/^\{(.*)\}$/s, '[$1]').replace(/(0x\w{6})U/g, '$1');
    return `export const ${name.replace(/\B[A-Z]/g, '_$&').toUpperCase()} = ${literal} as const;\n`;
  });
  return lines.join('');
}
