/** A major and a minor version. */
export type Release = readonly [number, number];

export const compareReleases = (a: Release, b: Release): number => a[0] - b[0] || a[1] - b[1];
