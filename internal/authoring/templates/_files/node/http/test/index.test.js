const assert = require('node:assert/strict');
const test = require('node:test');
const { handle } = require('..');

test('greets', async () => {
  const reply = await handle({ method: 'POST', log: { debug() {} } }, 'ping');
  assert.deepEqual(reply.body, { greeting: 'Hello', received: 'ping' });
});
