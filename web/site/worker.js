// Runs whygpu apart from the page, so that the page stays responsive.
'use strict';
importScripts('engine.js', 'excerpt.js');

/** Each read of a Blob is a call to another process, so the reads are few and large. */
const READ_AHEAD = 16 << 20;
const PROGRESS_STEP = 2 << 20;

const started = startEngine();
let latest = Promise.resolve();

/** @param {Reply} reply */
function send(reply) { postMessage(reply); }

/**
 * Makes a file for the engine that is read piece by piece, so that its size does not matter.
 * @param {any} FS Emscripten's file system.
 * @param {string} path
 * @param {Blob} blob
 */
function mount(FS, path, blob) {
  let start = 0;
  let reported = 0;
  let piece = new Int8Array();
  FS.writeFile(path, '');
  const {node} = FS.lookupPath(path);
  node.usedBytes = blob.size;
  node.stream_ops = {
    llseek: node.stream_ops.llseek,
    /** @type {(stream: unknown, memory: Int8Array, offset: number, length: number, position: number) => number} */
    read(_stream, memory, offset, length, position) {
      if (position < blob.size && (position < start || position >= start + piece.length)) {
        start = position;
        piece = new Int8Array(new FileReaderSync().readAsArrayBuffer(blob.slice(start, start + READ_AHEAD)));
      }
      if (position >= reported + PROGRESS_STEP) {
        reported = position;
        send({progress: position / blob.size});
      }
      const bytes = piece.subarray(position - start, position - start + length);
      memory.set(bytes, offset);
      return bytes.length;
    },
  };
}

/**
 * @param {Question} question
 * @param {File} [file]
 */
async function ask(question, file) {
  const {FS, ccall} = await started;
  /** @param {Question} whole */
  const call = (whole) => JSON.parse(ccall('whygpu_answer', 'string', ['string'], [JSON.stringify(whole)]));
  if (!file) {
    return call(question);
  }
  // In the root, a file could have the name of a folder.
  FS.chdir('/tmp');
  // To a command, "-" is its standard input.
  const path = file.name === '-' ? './-' : file.name;
  mount(FS, path, file);
  try {
    return call({...question, file: path});
  } finally {
    FS.unlink(path);
  }
}

/** A browser compiles code well only once it has run, and whygpu makes its index of messages at the first text. */
async function warmUp() {
  const log = 'step 1 of 10000, loss 0.5 on cuda:0\n'.repeat(10_000) + 'ImportError: libcudart.so.12: cannot open';
  await ask({}, new File([log], 'warm-up'));
  return {};
}

/** @param {Job} job */
function answerTo(job) {
  if ('question' in job) {
    return ask(job.question, job.file);
  }
  return 'around' in job ? excerpt(job.file, job.around) : warmUp();
}

onmessage = (/** @type {MessageEvent<Job>} */ {data: job}) => {
  // Jobs are answered in their order, which is how the page tells the answers apart.
  latest = latest.then(async () => send({answer: await answerTo(job)}))
               .catch((error) => send({crash: error instanceof Error ? error.message : 'an internal error'}));
};
