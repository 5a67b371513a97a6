import type { Context, IncomingBody, StructuredReturn } from 'faas-js-runtime';

// The module may also export init, shutdown, readiness, liveness and cors.

/** Answers a request with a greeting and what was sent, which is an object if it was JSON. */
export async function handle(context: Context, body?: IncomingBody): Promise<StructuredReturn> {
  context.log.debug(`answering a ${context.method}`);
  return { body: { greeting: process.env.GREETING || 'Hello', received: body ?? '' } };
}
