/** What a command can say beyond success. */
export const EXIT = { failed: 1, unfinished: 2, interrupted: 130 } as const;

/** A failure that the user can act on. It is shown without a stack. */
export class CommandError extends Error {
  override readonly name: string = 'CommandError';
}
