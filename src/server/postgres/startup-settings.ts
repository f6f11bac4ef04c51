// Reads the settings in a client's first message.

/** These fields of the message say who connects and how, and are no settings. */
const NOT_SETTINGS = /^(?:user|database|options|replication|_pq_\..*)$/;

/** `options` is a command line of `-c name=value` and `--name=value`, in which a backslash keeps the next character. */
function settingsInOptions(options: string): [name: string, value: string][] {
  const words = (options.match(/(?:\\.|\S)+/gs) ?? []).map((word) => word.replace(/\\(.)/gs, '$1'));
  return words.flatMap((word, at): [string, string][] => {
    const [, name, value] =
      /^(?:-c|--)([^=]+)=(.*)$/s.exec(words[at - 1] === '-c' ? `-c${word}` : word) ?? [];
    return name === undefined ? [] : [[name.toLowerCase().replaceAll('-', '_'), value!]];
  });
}

/** `fields` has its names in lower case. A field of its own goes before the same setting in `options`. */
export function startupSettings(fields: ReadonlyMap<string, string>): Map<string, string> {
  const own = [...fields].filter(([name]) => !NOT_SETTINGS.test(name));
  return new Map([...settingsInOptions(fields.get('options') ?? ''), ...own]);
}
