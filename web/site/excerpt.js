// Cuts the lines that the page shows out of a text of any size. It runs in the worker.
'use strict';

const MOST_LINES_SHOWN_WHOLE = 40;
const LINES_AROUND = 2;
const LONGEST_LINE_KEPT = 1000;

/**
 * The text in pieces, decoded as whygpu does it: as UTF-16 after a byte order mark, and otherwise as UTF-8.
 * @param {Blob} blob
 */
function* decodedPieces(blob) {
  const PIECE = 1 << 20;
  const reader = new FileReaderSync();
  const mark = new Uint8Array(reader.readAsArrayBuffer(blob.slice(0, 2))).join();
  const decoder = new TextDecoder({'255,254': 'utf-16le', '254,255': 'utf-16be'}[mark] ?? 'utf-8');
  for (let start = 0; start < blob.size; start += PIECE) {
    yield decoder.decode(reader.readAsArrayBuffer(blob.slice(start, start + PIECE)), {stream: true});
  }
}

/**
 * All of a short text, and of a long one the lines near those numbers.
 * @param {Blob} blob
 * @param {number[]} around
 * @returns {Excerpt}
 */
function excerpt(blob, around) {
  const isNear = (/** @type {number} */ line) => around.some((one) => Math.abs(one - line) <= LINES_AROUND);
  const last = Math.max(MOST_LINES_SHOWN_WHOLE, Math.max(...around) + LINES_AROUND);
  /** @type {Map<number, string>} */
  const lines = new Map();
  let number = 1;
  for (const piece of decodedPieces(blob)) {
    for (let start = 0; start < piece.length;) {
      if (number > last) {
        return {lines: new Map([...lines].filter(([line]) => isNear(line))), goesOn: true};
      }
      const end = piece.indexOf('\n', start) + 1 || piece.length;
      if (number <= MOST_LINES_SHOWN_WHOLE || isNear(number)) {
        lines.set(number, ((lines.get(number) ?? '') + piece.slice(start, end)).slice(0, LONGEST_LINE_KEPT));
      }
      number += piece[end - 1] === '\n' ? 1 : 0;
      start = end;
    }
  }
  const isShort = Math.max(...lines.keys()) <= MOST_LINES_SHOWN_WHOLE;
  return {lines: isShort ? lines : new Map([...lines].filter(([line]) => isNear(line))), goesOn: false};
}
