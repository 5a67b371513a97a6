import { CloudEvent } from 'cloudevents';
import type { Context, StructuredReturn } from 'faas-js-runtime';

// The module may also export init, shutdown, readiness, liveness and cors.

/** Answers an event with a new one that has the same data. */
export async function handle(
  context: Context,
  event: CloudEvent<unknown>,
): Promise<CloudEvent<unknown> | StructuredReturn> {
  if (!context.cloudevent) {
    return { statusCode: 400, body: { error: 'this is no CloudEvent' } };
  }
  const { data, datacontenttype } = event;
  return new CloudEvent({ source: '/function', type: 'function.echo', datacontenttype, data });
}
