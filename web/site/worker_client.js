// The page's side of worker.js. Only the latest job matters, since it is for what the user sees now.

/** Starting the worker again costs less than waiting for a file of this size. */
export const LARGE_FILE = 4 << 20;

/** @typedef {{job: Job, resolve: (answer: any) => void, onProgress?: (share: number) => void}} Request */

/** @type {Worker | null} */
let worker = null;
/** @type {Request[]} What the worker has been sent and has not answered, the oldest first. */
const waiting = [];

function start() {
  const started = new Worker(new URL('worker.js', import.meta.url));
  started.onmessage = (/** @type {MessageEvent<Reply>} */ {data: reply}) => {
    if ('crash' in reply) {
      fail(reply.crash);
    } else if ('progress' in reply) {
      waiting[0].onProgress?.(reply.progress);
    } else {
      waiting.shift()?.resolve(reply.answer);
    }
  };
  started.onerror = () => fail('a part of the page did not load');
  return started;
}

function stop() {
  if (worker) {
    worker.onmessage = null;
    worker.terminate();
  }
  worker = null;
  waiting.splice(0).forEach((request) => request.resolve(null));
}

/** @param {string} reason */
function fail(reason) {
  const message = `whygpu could not run here (${reason}). Load the page again, or try a newer browser`;
  waiting.pop()?.resolve({error: {kind: 'crash', message}});
  stop();
}

/** Nothing that was asked before is answered any more. */
export function cancel() {
  if (waiting.some(({job}) => (job.file?.size ?? 0) > LARGE_FILE)) {
    stop();
  }
  waiting.forEach((request) => request.resolve(null));
}

/**
 * @param {Job} job
 * @param {(share: number) => void} [onProgress]
 * @returns {Promise<any>} The answer, a Failure, or null if a later job has taken its place.
 */
export function run(job, onProgress) {
  cancel();
  return new Promise((resolve) => {
    waiting.push({job, resolve, onProgress});
    (worker ??= start()).postMessage(job);
  });
}
