const { CloudEvent } = require('cloudevents');

/**
 * Answers an event with a new one that has the same data.
 *
 * @param {import('faas-js-runtime').Context} context The request's headers and a logger.
 * @param {CloudEvent<unknown>} event
 * @returns {Promise<CloudEvent<unknown> | import('faas-js-runtime').StructuredReturn>}
 */
async function handle(context, event) {
  if (!context.cloudevent) {
    return { statusCode: 400, body: { error: 'this is no CloudEvent' } };
  }
  const { data, datacontenttype } = event;
  return new CloudEvent({ source: '/function', type: 'function.echo', datacontenttype, data });
}

// The module may also export init, shutdown, readiness, liveness and cors.
module.exports = { handle };
