/** A failure that the user can put right. Its message says how. */
export class InstallError extends Error {}
