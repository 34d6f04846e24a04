// The fields that stand for the command's --assume flags.

const FIELD_OF_FLAG = {
  gpu: 'Card',
  driver: 'Driver',
  python: 'Python',
  os: 'System'
};

/**
 * @param {HTMLFormElement} form
 * @returns {Machine}
 */
export function machineOf(form) {
  const values = new FormData(form);
  const value = (/** @type {string} */ name) => String(values.get(name)).trim();
  const [os, arch = ''] = value('system').split('-');
  return {gpu: value('gpu'), driver: value('driver'), python: value('python'), os, arch};
}

/**
 * Names the form's fields where a text of the command's names its flags.
 * @param {string} text
 */
export function inFormWords(text) {
  return text.replace('; see `whygpu --help`', '')
      .replace('with --assume-os linux', 'by choosing that system')
      .replace(
          /--assume-(gpu|driver|python|os)\b/g,
          (_flag, /** @type {keyof FIELD_OF_FLAG} */ name) => `the field “${FIELD_OF_FLAG[name]}”`);
}

/**
 * @param {HTMLFormElement} form
 * @param {string} message An error's, or empty.
 */
export function markWrongField(form, message) {
  for (const input of form.querySelectorAll('input')) {
    input.setAttribute('aria-invalid', String(message.startsWith(`--assume-${input.name}`)));
  }
}

/**
 * Most visitors ask about the computer that they sit at, and the answers for Windows differ from those for Linux.
 * @param {HTMLFormElement} form
 */
export function presetSystem(form) {
  const system = form.querySelector('select');
  if (system && navigator.userAgent.includes('Windows')) {
    system.value = 'windows';
  }
}
