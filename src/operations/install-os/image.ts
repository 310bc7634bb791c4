// What a disk image is, by its first bytes.

const compressions = { gzip: "1f8b", bzip2: "425a68", xz: "fd377a585a00", zstd: "28b52ffd" };

/** The program that unpacks the file with `-dc`, if it is packed. */
export function compressionOf(head: Buffer): string | undefined {
  return Object.entries(compressions).find(([, magic]) => head.toString("hex").startsWith(magic))?.[0];
}

export interface Layout {
  readonly format: "raw" | "qcow2";
  /** How large a disk it needs, as far as its header or partition table tells. */
  readonly bytes: number;
}

export const headLength = 1024;
const sector = 512;

/** Of an unpacked image. Gives what is wrong with it, if it cannot be booted from. */
export function layoutOf(head: Buffer): Layout | string {
  if (head.length < headLength) return "is too short to be a disk image";
  if (head.toString("latin1", 0, 4) === "QFI\xfb") {
    const hasDataFile = head.readUInt32BE(4) > 2 && (head.readUInt8(79) & 4) !== 0;
    if (head.readBigUInt64BE(8) !== 0n || hasDataFile) return "is a qcow2 image that depends on another file";
    return { format: "qcow2", bytes: Number(head.readBigUInt64BE(24)) };
  }
  if (head.readUInt16BE(510) !== 0x55aa) return "is neither a qcow2 image nor a raw one with a boot sector";
  if (head.toString("latin1", sector, sector + 8) === "EFI PART") {
    return { format: "raw", bytes: (Number(head.readBigUInt64LE(sector + 32)) + 1) * sector };
  }
  // A boot sector without a partition table has code in its place.
  const entries = [446, 462, 478, 494];
  const hasTable = entries.every((at) => (head.readUInt8(at) & 0x7f) === 0);
  const ends = hasTable ? entries.map((at) => head.readUInt32LE(at + 8) + head.readUInt32LE(at + 12)) : [];
  return { format: "raw", bytes: Math.max(0, ...ends) * sector };
}
