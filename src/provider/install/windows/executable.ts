// Wraps a program in the Portable Executable format, as an x64 console application.
import { type Import, importTableSize, layout, type Program } from "./program.ts";

const pageSize = 0x1000;
const fileAlignment = 0x200;
const headersSize = 0x400;
const descriptorSize = 20;

const roundUp = (size: number, unit: number): number => Math.ceil(size / unit) * unit;

/** Little-endian numbers, each `size` bytes wide. */
function numbers(size: 2 | 4 | 8, ...values: number[]): Buffer {
  const bytes = Buffer.alloc(size * values.length);
  for (const [index, value] of values.entries()) bytes.writeUIntLE(value, size * index, Math.min(size, 6));
  return bytes;
}

function padded(bytes: Uint8Array | string, unit: number): Buffer {
  return Buffer.concat([Buffer.from(bytes)], roundUp(bytes.length, unit));
}

/** The address tables that the loader fills, a copy that it reads, the descriptors, and then the names. */
function importSection(imports: readonly Import[]): { bytes: Buffer; directory: number[]; addressTables: number[] } {
  const tablesSize = importTableSize * imports.length;
  const descriptorsAt = layout.imports + 2 * tablesSize;
  const descriptorsSize = descriptorSize * (imports.length + 1);
  let names = Buffer.alloc(0);
  const addName = (text: string): number => {
    const address = descriptorsAt + descriptorsSize + names.length;
    names = Buffer.concat([names, padded(`${text}\0`, 2)]);
    return address;
  };
  // Two bytes of hint come before a function's name.
  const tables = imports.map(({ name }) => numbers(8, addName(`\0\0${name}`), 0));
  const descriptors = imports.map(({ library }, index) => {
    const table = layout.imports + importTableSize * index;
    return numbers(4, table + tablesSize, 0, 0, addName(library), table);
  });
  return {
    bytes: Buffer.concat([...tables, ...tables, ...descriptors, Buffer.alloc(descriptorSize), names]),
    directory: [descriptorsAt, descriptorsSize],
    addressTables: [layout.imports, tablesSize],
  };
}

export function executable(program: Program): Buffer {
  const imports = importSection(program.imports);
  const sections = [
    { name: ".text", at: layout.code, bytes: Buffer.from(program.code), flags: 0x6000_0020 }, // read and run
    { name: ".rdata", at: layout.constants, bytes: Buffer.from(program.constants), flags: 0x4000_0040 }, // read
    { name: ".idata", at: layout.imports, bytes: imports.bytes, flags: 0xc000_0040 }, // read and write
  ];
  const contents = sections.map(({ bytes }) => padded(bytes, fileAlignment));
  const sizeOf = (start: number, end: number): number => Buffer.concat(contents.slice(start, end)).length;
  const imageSize = layout.variables + roundUp(program.variablesSize, pageSize);

  const directories = Array.from({ length: 16 }, () => [0, 0])
    .with(1, imports.directory)
    .with(12, imports.addressTables);
  const optionalHeader = Buffer.concat([
    numbers(2, 0x20b, 0), // 64-bit format; linker version
    numbers(4, sizeOf(0, 1), sizeOf(1, 3), program.variablesSize), // sizes of code, data and zeroed data
    numbers(4, layout.code, layout.code), // entry point; start of code
    numbers(8, 0x1_4000_0000), // preferred address
    numbers(4, pageSize, fileAlignment),
    numbers(2, 6, 0, 0, 0, 6, 0), // versions of Windows, the image and the subsystem
    numbers(4, 0, imageSize, headersSize, 0), // reserved; sizes; no checksum
    numbers(2, 3, 0x8160), // console; may be loaded anywhere, and its data cannot be run
    numbers(8, 0x10_0000, pageSize, 0x10_0000, pageSize), // stack and heap, reserved and committed
    numbers(4, 0, directories.length, ...directories.flat()),
  ]);
  const headers = Buffer.concat([
    padded("MZ", 60),
    numbers(4, 64), // where the next line is
    padded("PE", 4),
    numbers(2, 0x8664, sections.length + 1), // x64
    numbers(4, 0, 0, 0), // no time and no symbols
    numbers(2, optionalHeader.length, 0x22), // a program that handles large addresses
    optionalHeader,
    ...sections.flatMap(({ name, at, bytes, flags }, index) => [
      padded(name, 8),
      numbers(4, bytes.length, at, sizeOf(index, index + 1), headersSize + sizeOf(0, index), 0, 0, 0, flags),
    ]),
    padded(".bss", 8),
    numbers(4, program.variablesSize, layout.variables, 0, 0, 0, 0, 0, 0xc000_0080), // zeroed; read and write
  ]);
  return Buffer.concat([padded(headers, headersSize), ...contents]);
}
