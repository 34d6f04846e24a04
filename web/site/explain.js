// The first view: a text or a file in, its diagnosis out.
import {afterPause, byId, element, show, showFailure} from './elements.js';
import {inFormWords, machineOf, markWrongField, presetSystem} from './machine_form.js';
import {markedCells, markedLines, marksOf} from './marked_text.js';
import {cancel, LARGE_FILE, run} from './worker_client.js';

/** A text box lays out all that it holds, which for more than this would freeze the page. */
const LONGEST_TEXT_IN_BOX = 200_000;
const NAME_OF_BOX = 'the text';

const box = byId('text', HTMLTextAreaElement);
const chooser = byId('file', HTMLInputElement);
const source = byId('source', HTMLElement);
const sourceAtFirst = source.textContent;
const result = byId('result', HTMLElement);
const form = byId('machine', HTMLFormElement);
const progress = byId('progress', HTMLProgressElement);
const markdownBox = byId('markdown', HTMLTextAreaElement);

/** @type {File | null} What the answer is about. */
let input = null;
let answered = Promise.resolve();

/** @param {Record<string, boolean>} shown Whether each element is to be seen, by its id. */
function reveal(shown) {
  for (const [id, isShown] of Object.entries(shown)) {
    byId(id, HTMLElement).hidden = !isShown;
  }
}

/** @param {string} html The report, as src/report/html writes it. The site has its style and script as files. */
function reportElement(html) {
  const parsed = document.createElement('template');
  parsed.innerHTML = html.slice(html.indexOf('</style>'), html.lastIndexOf('<script>'));
  const report = parsed.content.children[0];
  for (const cause of report.querySelectorAll('.wg-cause')) {
    const link = element('a', '', 'about this cause');
    link.setAttribute('href', `causes/${cause.textContent}.html`);
    link.setAttribute('target', '_blank');
    cause.after(' ', link);
  }
  return report;
}

/**
 * @param {File} file
 * @param {import("./marked_text.js").Mark[]} marks
 */
async function showMarkedText(file, marks) {
  const isNotebook = marks.some((mark) => mark.cell !== null);
  const around = marks.map((mark) => mark.line);
  const excerpt = marks.length === 0 || isNotebook ? null : await run({file, around});
  const rows = isNotebook ? markedCells(marks) : (excerpt?.lines ? markedLines(marks, excerpt) : []);
  if (file === input) {
    byId('lines', HTMLElement).replaceChildren(...rows);
    reveal({marked: rows.length > 0});
  }
}

/** @param {Failure['error']} error */
function showError({kind, message}) {
  // Only a field of the form can be misused, and only a file that another includes can be missing.
  reveal({share: false, machine: kind === 'usage'});
  markWrongField(form, message);
  const hint = message.endsWith('No such file or directory') ?
      '. This page has just the one file: paste the text of both instead' :
      '';
  showFailure(inFormWords(message) + hint);
}

/** @param {Diagnosis} diagnosis */
function showDiagnosis({html, summary, facts}) {
  reveal({share: true, machine: facts.requirements !== undefined});
  markWrongField(form, '');
  const report = reportElement(html);
  for (const phrase of facts.requirements ? report.querySelectorAll('details li') : []) {
    for (const piece of phrase.childNodes) {
      piece.nodeValue &&= inFormWords(piece.nodeValue);
    }
  }
  show(report, summary);
}

/**
 * @param {File | null} file
 * @param {boolean} [scrolls] Whether to bring the answer into sight, as is needed on a phone.
 */
function explain(file, scrolls = false) { answered = answerAbout(file, scrolls); }

/**
 * @param {File | null} file
 * @param {boolean} scrolls
 */
async function answerAbout(file, scrolls) {
  input = file;
  progress.value = 0;
  result.setAttribute('aria-busy', String(file !== null));
  byId('copied', HTMLElement).textContent = '';
  reveal({welcome: !file, reading: (file?.size ?? 0) > LARGE_FILE, markdown: false});
  if (!file) {
    cancel();
    show('', '');
    reveal({share: false, marked: false, machine: false});
    return;
  }
  /** @type {Diagnosis | Failure | null} */
  const answer = await run({question: machineOf(form), file}, (share) => progress.value = share);
  if (!answer) {
    return;
  }
  result.setAttribute('aria-busy', 'false');
  reveal({reading: false, marked: false});
  'error' in answer ? showError(answer.error) : showDiagnosis(answer);
  if (scrolls && result.getBoundingClientRect().top > innerHeight / 2) {
    result.scrollIntoView();
  }
  if (!('error' in answer)) {
    await showMarkedText(file, marksOf(answer));
  }
}

/** @param {boolean} [scrolls] */
function explainBox(scrolls = false) {
  if (input && input.name !== NAME_OF_BOX) {
    source.replaceChildren(
        'The answer is now about the text in the box alone, and no longer about ', element('b', '', input.name));
  } else if (!box.value) {
    source.textContent = sourceAtFirst;
  }
  explain(box.value.trim() ? new File([box.value], NAME_OF_BOX) : null, scrolls);
}

/** @param {File} file */
function explainFile(file) {
  box.value = '';
  source.replaceChildren('The answer is about ', element('b', '', file.name));
  explain(file, true);
}

async function copyForBugReport() {
  // A job takes the place of those before it.
  await answered;
  /** @type {{markdown: string} | Failure | null} */
  const answer = input && await run({question: {...machineOf(form), markdown: true}, file: input});
  const said = byId('copied', HTMLElement);
  if (!answer || 'error' in answer) {
    said.textContent = answer?.error.message ?? '';
    return;
  }
  markdownBox.value = answer.markdown;
  reveal({markdown: true});
  try {
    await navigator.clipboard.writeText(answer.markdown);
    said.textContent = 'Copied, with the names and secrets that whygpu found replaced. Read it before you post it.';
  } catch {
    markdownBox.select();
    said.textContent = 'Copy it from this box, and read it before you post it.';
  }
}

/** @param {string} name */
async function showExample(name) {
  const response = await fetch(`examples/${name}`).catch(() => null);
  if (response?.ok) {
    box.value = await response.text();
    explainBox(true);
  } else {
    showFailure('the example did not load. Try again');
  }
}

const explainAfterPause = afterPause(() => box.value || input?.name === NAME_OF_BOX ? explainBox() : null, 200);
box.addEventListener('input', (event) => {
  if (event instanceof InputEvent && event.inputType === 'insertFromPaste') {
    explainBox(true);
  } else {
    explainAfterPause();
  }
});
box.addEventListener('paste', (event) => {
  const text = event.clipboardData?.getData('text/plain') ?? '';
  const file = text.length > LONGEST_TEXT_IN_BOX ? new File([text], 'the long text that you pasted') :
                                                   (text ? null : event.clipboardData?.files[0]);
  if (file) {
    event.preventDefault();
    explainFile(file);
  }
});

byId('choose', HTMLElement).addEventListener('click', () => chooser.click());
chooser.addEventListener('change', () => {
  if (chooser.files?.[0]) {
    explainFile(chooser.files[0]);
  }
  // So that the same file can be chosen again once it has changed.
  chooser.value = '';
});
document.addEventListener('dragover', (event) => {
  if (event.dataTransfer?.types.includes('Files')) {
    event.preventDefault();
    document.body.classList.add('dragging');
  }
});
document.addEventListener('dragleave', () => document.body.classList.remove('dragging'));
document.addEventListener('drop', (event) => {
  document.body.classList.remove('dragging');
  if (event.dataTransfer?.files[0]) {
    event.preventDefault();
    explainFile(event.dataTransfer.files[0]);
  }
});

for (const button of document.querySelectorAll('[data-example]')) {
  button.addEventListener('click', () => showExample(button.getAttribute('data-example') ?? ''));
}
byId('copy-report', HTMLElement).addEventListener('click', copyForBugReport);
form.addEventListener('input', afterPause(() => explain(input), 300));
form.addEventListener('submit', (event) => event.preventDefault());
presetSystem(form);
run({warmUp: true});
// Something may have been pasted while this script was loading.
explainBox();
// After "Back", the browser puts the text into the box again, and sends no input event.
addEventListener('pageshow', () => setTimeout(() => input ? null : explainBox()));
