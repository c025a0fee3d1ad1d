import { Failure } from '../../protocol/errors.ts';

/** Runs a lab command. A failure that the user can mend is shown with no stack trace. */
export async function runMain(main: () => Promise<unknown>): Promise<void> {
  try {
    await main();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(error.message);
    process.exitCode = error.exitStatus;
  }
}
