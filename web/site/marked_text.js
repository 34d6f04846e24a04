// Shows the user's text, with a note on each line that whygpu has read something in.
import {element, sentence} from './elements.js';

const LONGEST_LINE_SHOWN = 400;

/** @typedef {NotedLine & {matters: boolean}} Mark */

/**
 * The lines that a finding's evidence cites, as "saw: cell 2, line 3: …" or "line: requirements.txt:3: …".
 * @param {Finding} finding
 * @param {string} why
 * @param {string} [file] Of requirements.
 * @returns {Mark[]}
 */
function citedLines({evidence}, why, file) {
  return evidence.flatMap((cited) => {
    const asInLog = file === undefined ? cited : cited.replace(`line: ${file}:`, 'saw: line ');
    const [, cell, line, text] = /^\w+: (?:cell (\d+), )?line (\d+): (.*)/s.exec(asInLog) ?? [];
    return line ? [{line: Number(line), cell: cell ? Number(cell) : null, text, why, matters: true}] : [];
  });
}

/**
 * @param {Diagnosis} diagnosis
 * @returns {Mark[]} In the order of the text.
 */
export function marksOf({findings, facts: {log, requirements}}) {
  /** @type {Mark[]} */
  const marks = [];
  if (requirements) {
    const faults = findings.filter((finding) => finding.severity !== 'note');
    marks.push(...faults.flatMap((finding) => citedLines(finding, finding.summary, requirements.file)));
  } else if (log) {
    marks.push(
        ...log.lines.map((one) => ({...one, matters: true})), ...log.noise.map((one) => ({...one, matters: false})));
    // One noted line stands for all that mean the same, so it need not be the one that the answer cites.
    const cited = findings.slice(0, 1).flatMap((finding) => citedLines(finding, 'The answer rests on this line.'));
    marks.push(...cited.filter((one) => !marks.some((mark) => mark.line === one.line && mark.cell === one.cell)));
  }
  return marks.sort((one, other) => (one.cell ?? 0) - (other.cell ?? 0) || one.line - other.line);
}

/**
 * @param {string} place
 * @param {string | undefined} line
 * @param {Mark[]} marks
 */
function lineRow(place, line, marks) {
  let text = line?.replace(/\x1b\[[\d;]*[A-Za-z]|\0/g, '').trimEnd();
  if (text === undefined || text.length > LONGEST_LINE_SHOWN) {
    text = marks.length > 0 ? marks.map((mark) => mark.text).join(' … ') : `${text?.slice(0, LONGEST_LINE_SHOWN)} …`;
  }
  const matters = marks.some((mark) => mark.matters);
  const notes = marks.map(
      (mark) => element(
          'p', 'why', element('b', '', mark.matters ? 'Matters: ' : 'You can ignore this: '), ...sentence(mark.why)));
  return element(
      'div', `line ${matters ? 'matters' : (marks.length > 0 ? 'harmless' : '')}`, element('span', 'place', place),
      element('div', 'words', matters ? element('mark', '', text) : text, ...notes));
}

/**
 * @param {Mark[]} marks
 * @param {Excerpt} excerpt
 */
export function markedLines(marks, {lines, goesOn}) {
  const rows = [];
  let last = 0;
  for (const number of [...new Set([...lines.keys(), ...marks.map((mark) => mark.line)])].sort((a, b) => a - b)) {
    if (number > last + 1) {
      rows.push(element('div', 'gap quiet', `… ${(number - last - 1).toLocaleString('en')} not shown`));
    }
    rows.push(lineRow(String(number), lines.get(number), marks.filter((mark) => mark.line === number)));
    last = number;
  }
  return goesOn ? [...rows, element('div', 'gap quiet', '… the rest is not shown')] : rows;
}

/**
 * The lines of a notebook's file are JSON, so only what whygpu quotes of its cells is shown.
 * @param {Mark[]} marks
 */
export function markedCells(marks) { return marks.map((mark) => lineRow(`cell ${mark.cell}`, undefined, [mark])); }
