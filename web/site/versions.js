// The second view: `whygpu versions` as a form. Its values stand after the # of the address, which no server is sent.
import {afterPause, byId, element, sentence, showFailure, showNotice} from './elements.js';
import {inFormWords, machineOf, markWrongField, presetSystem} from './machine_form.js';
import {cancel, run} from './worker_client.js';

const EXIT_UNKNOWN = 3;
const COLUMNS = {
  version: 'Release',
  python: 'Python',
  cuda: 'CUDA',
  rocm: 'ROCm',
  minimum_driver: 'Driver from'
};

const form = byId('machine', HTMLFormElement);
const fields = [...form.querySelectorAll('input'), ...form.querySelectorAll('select')];

/** @param {string[]} commands */
function commandBlock(commands) {
  const caption =
      element('div', 'wg-caption', element('span', '', 'In a terminal'), element('button', 'wg-copy', 'Copy'));
  return element(
      'div', 'wg-command', caption,
      element(
          'pre', '',
          ...commands.map(
              (line) => element(
                  'div', '', ...line.split(/( )/).map((word) => word === ' ' ? word : element('span', '', word))))));
}

/** @param {Build[]} builds */
function buildsTable(builds) {
  const columns = Object.entries(COLUMNS).filter(([field]) => field in builds[0]);
  /** @type {(tag: string, cells: string[]) => HTMLElement} */
  const row = (tag, cells) => element('tr', '', ...cells.map((cell) => element(tag, '', cell)));
  const rows = builds.map((build) => row('td', [
                            ...columns.map(([field]) => [build[field]].flat().join(' to ')),
                            build.fits ? '✓ fits' : `not with this ${build.constraint?.replace('gpu', 'card')}`,
                          ]));
  const table = element('table', '', row('th', [...columns.map(([, title]) => title), 'Here']), ...rows);
  return element('details', '', element('summary', '', `All builds (${builds.length})`), table);
}

/** @param {Machine} machine */
function openQuestions(machine) {
  const open = [machine.gpu ? [] : 'card', machine.driver ? [] : 'driver', machine.python ? [] : 'Python'].flat();
  const list = new Intl.ListFormat('en-GB').format(open);
  return open.length === 0 ? [] :
                             [element('p', 'wg-finding', `Fill in your ${list}: the answer may change with that.`)];
}

/**
 * @param {Versions} answer
 * @param {Machine} machine
 */
function showVersions(answer, machine) {
  const open = openQuestions(machine);
  const parts = [...open];
  if (answer.commands.length > 0) {
    const instead = !answer.fits && answer.recommended ? `${answer.recommended.version} fits instead` : 'To install';
    parts.push(element('p', 'wg-title', instead), commandBlock(answer.commands));
  }
  parts.push(...answer.notes.map((note) => element('p', '', ...sentence(inFormWords(note)))));
  parts.push(...(answer.builds?.length ? [buildsTable(answer.builds)] : []));
  if (answer.exit_code === EXIT_UNKNOWN) {
    showNotice('grey', answer.fits ? 'Known only in part' : 'Cannot tell', answer.summary, ...parts);
  } else if (!answer.fits) {
    showNotice('bad', 'Does not fit', answer.summary, ...parts);
  } else {
    showNotice(
        open.length > 0 ? 'grey' : 'good', open.length > 0 ? 'Fits what you have given so far' : 'Fits', answer.summary,
        ...parts);
  }
}

async function update() {
  const typed = String(new FormData(form).get('packages')).replace(/^.*\b(install|add)\s/, '');
  const packages = typed.replace(/\s*([<>=!~]+)\s*/g, '$1').replace(/,(?![<>=!~])|["']/g, ' ').match(/\S+/g);
  const machine = machineOf(form);
  if (!packages) {
    cancel();
    showNotice('grey', 'No answer', 'Name a package, such as torch, tensorflow or jax.');
    return;
  }
  /** @type {Versions | Failure | null} */
  const answer = await run({question: {...machine, packages}});
  if (answer) {
    markWrongField(form, 'error' in answer ? answer.error.message : '');
    'error' in answer ? showFailure(inFormWords(answer.error.message)) : showVersions(answer, machine);
  }
}

function readAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  if (Array.from(values.keys()).some((name) => form.elements.namedItem(name))) {
    for (const field of fields) {
      field.value = values.get(field.name) ?? '';
    }
    const system = form.querySelector('select');
    if (system && !system.value) {
      system.selectedIndex = 0;
      presetSystem(form);
    }
  }
  update();
}

function writeAddress() {
  const filled = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
  history.replaceState(null, '', `#${new URLSearchParams(filled)}`);
  update();
}

form.addEventListener('input', afterPause(writeAddress, 300));
form.addEventListener('submit', (event) => event.preventDefault());
addEventListener('hashchange', readAddress);
presetSystem(form);
readAddress();
