// Serves the function in the working folder. fnpipe writes this file anew for every build.
const { createRequire } = require('node:module');
const net = require('node:net');
const path = require('node:path');
const { pathToFileURL } = require('node:url');

const manifest = path.resolve('package.json');
const requireFromProject = createRequire(manifest);

/**
 * Reads the entry point and options from the start script, which is what func's images run.
 *
 * @param {string} defaultEntry
 */
function settings(defaultEntry) {
  const { main, scripts } = requireFromProject(manifest);
  const words = String(scripts?.start ?? '').split(/[\s=]+/);
  /** @param {string} word */
  const after = (word) => (words.includes(word) ? words[words.indexOf(word) + 1] : undefined);
  /** @param {string} name */
  const variable = (name) => process.env[name] || after(name);
  const script = words.includes('faas-js-runtime') && words.findLast((word) => /\.[cm]?js$/.test(word));
  return {
    entry: requireFromProject.resolve(path.resolve(script || main || defaultEntry)),
    options: {
      logLevel: variable('FUNC_LOG_LEVEL') || after('--log-level'),
      bodyLimit: variable('FUNC_BODY_LIMIT') || after('--bodyLimit'),
      includeRaw: Boolean(variable('FUNC_INCLUDE_RAW')) || words.includes('--include-raw'),
    },
  };
}

/** @returns {{host?: string, port: number}} No host means every interface. */
function address() {
  const { LISTEN_ADDRESS, FUNC_PORT, PORT } = process.env;
  if (!LISTEN_ADDRESS) {
    return { host: undefined, port: Number(FUNC_PORT || PORT || 8080) };
  }
  const colon = LISTEN_ADDRESS.lastIndexOf(':');
  const host = LISTEN_ADDRESS.slice(0, colon).replace(/^\[|\]$/g, '');
  return { host: host || undefined, port: Number(LISTEN_ADDRESS.slice(colon + 1)) };
}

/**
 * The runtime has no option for the host, so the next call of listen is given ours.
 */
function redirectNextListen() {
  const { listen } = net.Server.prototype;
  /** @param {any[]} args */
  net.Server.prototype.listen = function (...args) {
    net.Server.prototype.listen = listen;
    return Reflect.apply(listen, this, [address(), ...args.filter((arg) => typeof arg === 'function')]);
  };
}

/**
 * The runtime's own probes fail whenever the event loop lags, which would get a busy pod killed.
 *
 * @param {unknown} _request
 * @param {{send(body: string): void}} reply
 */
function healthy(_request, reply) {
  reply.send('OK');
}

async function main() {
  const { entry, options } = settings(process.argv[2]);
  const loaded = await import(pathToFileURL(entry).href);
  const exported = typeof loaded.default === 'function' ? { handle: loaded.default } : { ...loaded.default, ...loaded };
  const handle = exported.handle ?? exported.default?.default;
  if (typeof handle !== 'function') {
    throw new Error(`${path.relative('.', entry)} must export a function called handle`);
  }

  /** @type {net.Server | undefined} */
  const server = await requireFromProject('faas-js-runtime').start(
    {
      liveness: healthy,
      readiness: healthy,
      ...exported,
      handle,
      async init() {
        await exported.init?.();
        redirectNextListen();
      },
      // The runtime exits when this returns, so requests in flight are finished here.
      async shutdown() {
        await new Promise((resolve) => {
          server?.close(resolve);
          setTimeout(resolve, server ? 25000 : 0);
        });
        await exported.shutdown?.();
      },
    },
    options,
  );
}

/** @param {unknown} error */
function fail(error) {
  console.error(error);
  process.exit(1);
}

// The runtime's own handler would exit with 0 and say nothing.
process.on('uncaughtException', fail);
main().catch(fail);
