const assert = require('node:assert/strict');
const test = require('node:test');
const { CloudEvent } = require('cloudevents');
const { handle } = require('..');

test('echoes', async () => {
  const event = new CloudEvent({ source: '/test', type: 'test', data: 'ping' });
  const reply = await handle({ cloudevent: event }, event);
  assert.equal(reply.type, 'function.echo');
  assert.equal(reply.data, 'ping');
});
