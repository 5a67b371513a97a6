/**
 * Answers a request with a greeting and what was sent.
 *
 * @param {import('faas-js-runtime').Context} context The method, headers, query and a logger.
 * @param {import('faas-js-runtime').IncomingBody} [body] An object if JSON was sent.
 * @returns {Promise<import('faas-js-runtime').StructuredReturn>}
 */
async function handle(context, body) {
  context.log.debug(`answering a ${context.method}`);
  return { body: { greeting: process.env.GREETING || 'Hello', received: body ?? '' } };
}

// The module may also export init, shutdown, readiness, liveness and cors.
module.exports = { handle };
