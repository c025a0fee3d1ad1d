/** A failure that the user can mend. Its message names the cause and the fix, and is shown with no stack trace. */
export class Failure extends Error {
  readonly exitStatus: number = 1;
}

/** Bad usage or bad input. */
export class BadInput extends Failure {
  override readonly exitStatus = 2;
}
