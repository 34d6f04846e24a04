// Runs whygpu apart from the page, so that the page stays responsive.
'use strict';
importScripts('engine.js', 'excerpt.js');

/** Each read of a Blob is a call to another process, so the reads are few and large. */
const READ_AHEAD = 4 << 20;

const started = startEngine();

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
        send({progress: start / blob.size});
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
  // To a command, "-" is its standard input.
  const path = file.name === '-' ? './-' : file.name;
  mount(FS, path, file);
  try {
    return call({...question, file: path});
  } finally {
    FS.unlink(path);
  }
}

started.then(({FS}) => {
  // A file's name may be that of a folder in the root, such as "tmp".
  FS.chdir('/tmp');
}, () => {});

onmessage = async (/** @type {MessageEvent<Job>} */ {data: job}) => {
  try {
    send({answer: 'question' in job ? await ask(job.question, job.file) : excerpt(job.excerptOf, job.around)});
  } catch (error) {
    send({crash: error instanceof Error ? error.message : 'an internal error'});
  }
};
